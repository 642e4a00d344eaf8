//! Compares Foreplan with the real Terraform and Terragrunt.

mod modules;
mod provider_hashes;
mod replays;
mod units;
