//! The names of earlier releases.

#[deprecated = "moved to `foreplan_analysis`"]
pub type Binder<'a> = foreplan_analysis::Binder<'a>;

#[deprecated = "moved to `foreplan_analysis`"]
pub type Reading = foreplan_analysis::Reading;

#[deprecated = "moved to `foreplan_analysis`"]
pub type Surroundings<'a> = foreplan_analysis::Surroundings<'a>;
