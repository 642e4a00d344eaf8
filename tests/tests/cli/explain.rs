//! `foreplan explain`.

use std::fs::File;

use foreplan_tests::project::{Project, Run};

const GATEWAY: &str = r#"terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.100.0" }
  }
}
variable "has_spare" { default = false }
resource "aws_eip" "spare" { count = var.has_spare ? 1 : 0 }
resource "aws_nat_gateway" "edge" {
  subnet_id                = "subnet-1"
  secondary_allocation_ids = aws_eip.spare[*].id
  allocation_id            = "eipalloc-1"
}
resource "aws_nat_gateway" "other" {
  subnet_id     = "subnet-1"
  allocation_id = "eipalloc-2"
}
output "typo" { value = var.has_spar }
"#;

fn explain(error: &str) -> Run {
    let project = Project::new(&[("main.tf", GATEWAY), ("error.txt", error)]);
    Run::of(project.command(&["explain"]).stdin(File::open(project.path("error.txt")).unwrap()))
}

fn inconsistent(name: &str) -> String {
    format!(
        "│ Error: Provider produced inconsistent final plan\n│\n│ When expanding the plan for\n│ aws_nat_gateway.{name} to include \
         new values\n│ produced an invalid new value for .secondary_allocation_ids: was null"
    )
}

#[test]
fn a_hint_at_the_address_is_shown_with_its_trail_and_nothing_else_is() {
    let run = explain(&inconsistent("edge"));
    assert!(run.status == 0 && run.stdout.starts_with("hint[") && run.stdout.contains("step 1"), "{run:?}");
    assert!(!run.stdout.contains("undeclared-reference"));
}

#[test]
fn an_error_with_no_address_is_matched_by_its_line() {
    let run = explain("Error: Reference to undeclared input variable\n\n  on main.tf line 17, in output \"typo\":");
    assert!(run.stdout.starts_with("error[undeclared-reference]") && run.stdout.contains("has_spare"), "{run:?}");
}

#[test]
fn with_no_finding_the_known_faults_of_the_type_are_named() {
    let run = explain(&inconsistent("other"));
    assert!(
        run.status == 1
            && run.stdout.is_empty()
            && run.stderr.contains("if `secondary_allocation_ids` is not known until apply"),
        "{run:?}"
    );
    assert_eq!(explain("it broke").status, 2);
}
