//! The names of earlier releases.

use crate::{AtPlan, Marks};

#[deprecated = "renamed to `AtPlan`"]
pub type Sight = AtPlan;

impl Marks {
    #[deprecated = "renamed to `NEEDLESSLY_UNKNOWN`"]
    pub const IDLY_UNKNOWN: Marks = Marks::NEEDLESSLY_UNKNOWN;
}
