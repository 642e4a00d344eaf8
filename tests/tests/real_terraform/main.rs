//! Foreplan, held against the real Terraform and Terragrunt.

mod modules;
mod replays;
mod units;
