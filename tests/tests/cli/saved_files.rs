//! Files as people save them give the findings of clean ones, whatever their kind.

use foreplan_tests::project::Project;

use crate::support::summary;

/// Each file is needed for the two findings. `COMMENT` stands in a comment.
const FILES: [(&str, &str); 5] = [
    (
        "à b/main.tf",
        "# COMMENT\nresource \"terraform_data\" \"a\" {\n  count = var.a ? length(random_pet.p.id) : 0 # COMMENT\n}\n\
         variable \"a\" {\n  default = false\n}\nvariable \"b\" {\n  default = false\n}\n",
    ),
    (
        "à b/more.tf.json",
        "{\n  \"//\": \"COMMENT\",\n  \"resource\": {\n    \"random_pet\": {\"p\": {}},\n    \"terraform_data\": {\n      \
         \"b\": {\"for_each\": \"${var.b ? toset([random_pet.p.id]) : []}\"}\n    }\n  }\n}\n",
    ),
    ("à b/terraform.tfvars", "# COMMENT\n  a = true\n"),
    ("à b/é é.tfvars.json", "{\n  \"//\": \"COMMENT\",\n  \"b\": true\n}\n"),
    (
        "foreplan.toml",
        "# COMMENT\n[rules]\n  unknown-count = \"warning\"\n[environments.live]\n  var-files = [\"à b/é é.tfvars.json\"]\n",
    ),
];

type Variant = fn(&str) -> Vec<u8>;

const VARIANTS: [(&str, Variant); 6] = [
    ("clean", |text| text.into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a byte order mark", |text| format!("\u{feff}{text}").into()),
    ("tabs", |text| text.replace("  ", "\t").into()),
    ("no final newline", |text| text.trim_end().into()),
    ("Latin-1", |text| text.split("COMMENT").map(str::as_bytes).collect::<Vec<_>>().join(&b"caf\xe9 \xa3"[..])),
];

#[test]
fn every_kind_of_file_is_read_however_it_was_saved() {
    for (name, text) in FILES {
        for (variant, save) in VARIANTS {
            let project = Project::new(&FILES);
            project.write(name, save(text));
            let expected = ["à b/main.tf:3 warning unknown-count", "à b/more.tf.json:6 error unknown-for-each"];
            assert_eq!(summary(&project, &[]), expected, "{name} with {variant}");
        }
    }
}
