//! Compares Foreplan with the real Terraform and Terragrunt.

mod learning;
mod modules;
mod provider_hashes;
mod replays;
mod units;
