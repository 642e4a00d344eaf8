//! Tests that cross crates: cases, protocol, editors and real Terraform.
