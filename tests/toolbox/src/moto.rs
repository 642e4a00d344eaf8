//! A moto server on loopback, which is a mock of AWS.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::install::locked;
use crate::{Sandbox, in_namespace, tools_folder};

/// Always free, since each replay has a network namespace of its own.
pub const PORT: u16 = 5000;
const MOTO: &str = "5.2.7";
const START: Duration = Duration::from_secs(180);

pub struct MockCloud(Child);

impl MockCloud {
    /// Needs Python 3 with `venv`.
    pub fn install() -> io::Result<PathBuf> {
        let folder = tools_folder()?.join(format!("moto-{MOTO}"));
        std::fs::create_dir_all(&folder)?;
        let _lock = locked(&folder.join(".lock"))?;
        let server = folder.join("bin/moto_server");
        if !server.exists() {
            eprintln!("installing moto {MOTO}");
            succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
            succeed(Command::new(folder.join("bin/pip")).args([
                "install",
                "--quiet",
                &format!("moto[server]=={MOTO}"),
            ]))?;
        }
        Ok(server)
    }

    pub fn start(server: &Path, home: &Path) -> io::Result<MockCloud> {
        if !in_namespace() {
            return Err(io::Error::other("the mock cloud runs only in a network namespace of its own"));
        }
        let mut command = Sandbox::new(home)?.command(server);
        command.args(["-H", "127.0.0.1", "-p", &PORT.to_string()]).env("MOTO_IAM_LOAD_MANAGED_POLICIES", "true");
        let cloud =
            MockCloud(command.env_remove("AWS_ENDPOINT_URL").stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let started = Instant::now();
        while TcpStream::connect((Ipv4Addr::LOCALHOST, PORT)).is_err() {
            if started.elapsed() > START {
                return Err(io::Error::other("moto did not start"));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(cloud)
    }

    pub fn reset(&self) -> io::Result<()> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, PORT))?;
        write!(stream, "POST /moto-api/reset HTTP/1.0\r\nHost: 127.0.0.1:{PORT}\r\nContent-Length: 0\r\n\r\n")?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        if answer.split(' ').nth(1) == Some("200") { Ok(()) } else { Err(io::Error::other("moto refused to reset")) }
    }
}

impl Drop for MockCloud {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn succeed(command: &mut Command) -> io::Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().map_err(|error| io::Error::other(format!("cannot run {program}: {error}")))?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("{program} failed"))) }
}
