//! Compares Foreplan with the real Terraform and Terragrunt.

mod modules;
mod replays;
mod units;
