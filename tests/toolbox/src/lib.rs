//! Installs the programs that tests need and runs them cut off from the network.
//!
//! Install first, while the network is there. Then either start each program through [`Sandbox::command`], which
//! gives it a network namespace of its own, or call [`enter_namespace`] so that the programs and a mock server share one.
//!
//! ```no_run
//! use foreplan_toolbox::{Sandbox, provider, terraform};
//!
//! let (terraform, random) = (terraform("1.15.5")?, provider("random", "3.9.0")?);
//! let sandbox = Sandbox::new("scratch")?.with_providers([("hashicorp/random", random.as_path())])?;
//! let output = sandbox.command(terraform).arg("plan").current_dir("case").output()?;
//! # std::io::Result::Ok(())
//! ```

mod install;
pub mod moto;
mod namespace;
mod sandbox;

pub use install::{Installed, Package, opentofu, provider, terraform, terragrunt, tools_folder};
pub use namespace::{enter_namespace, in_namespace, isolate};
pub use sandbox::Sandbox;
