//! The reasons why a fresh clone can lack a file that a plan needs.

/// Why a file or a folder is not available until the checkout is prepared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unprepared {
    /// Git ignores it, so a build step or each user creates it.
    Ignored,
    /// It is in a git submodule that is not checked out.
    Submodule,
    /// A git filter, such as git-crypt, has not decrypted it.
    Encrypted,
    /// Git LFS has not replaced the pointer with the content.
    LargeFilePointer,
    /// Only its template exists, such as `main.tf.jinja`.
    Template,
}

/// How the content of a file starts while a git filter has not run.
const FILTER_HEADERS: [(&[u8], Unprepared); 4] = [
    (b"\0GITCRYPT", Unprepared::Encrypted),
    // transcrypt stores OpenSSL's `Salted__` header in Base64.
    (b"U2FsdGVkX1", Unprepared::Encrypted),
    (b"# STRONGBOX ENCRYPTED RESOURCE", Unprepared::Encrypted),
    (b"version https://git-lfs.github.com/spec/", Unprepared::LargeFilePointer),
];

const TEMPLATE_EXTENSIONS: [&str; 14] = [
    "ejs", "erb", "gotmpl", "hbs", "in", "j2", "jinja", "jinja2", "liquid", "mustache", "template", "tftpl", "tmpl",
    "tpl",
];
const SAMPLE_EXTENSIONS: [&str; 3] = ["dist", "example", "sample"];

impl Unprepared {
    pub(crate) fn of_content(bytes: &[u8]) -> Option<Unprepared> {
        FILTER_HEADERS.iter().find(|(header, _)| bytes.starts_with(header)).map(|(_, reason)| *reason)
    }

    /// The words that follow the name of the file in a sentence.
    pub fn predicate(self) -> &'static str {
        match self {
            Unprepared::Ignored => "is ignored by git and does not exist yet",
            Unprepared::Submodule => "is in a git submodule that is not checked out",
            Unprepared::Encrypted => "is encrypted",
            Unprepared::LargeFilePointer => "has not been downloaded by Git LFS",
            Unprepared::Template => "has not been created from its template",
        }
    }

    /// A sentence that says how to make the file available.
    pub fn remedy(self) -> &'static str {
        match self {
            Unprepared::Ignored | Unprepared::Template => "Create it as you would before a plan.",
            Unprepared::Submodule => "Run `git submodule update --init`.",
            Unprepared::Encrypted => "Decrypt the checkout, for example with `git-crypt unlock`.",
            Unprepared::LargeFilePointer => "Run `git lfs pull`.",
        }
    }
}

/// The name of the file that is made from a template or copied from a sample, such as `main.tf` for `main.tf.jinja`.
pub fn rendered_name(name: &str) -> Option<&str> {
    let (stem, extension) = name.rsplit_once('.')?;
    (TEMPLATE_EXTENSIONS.contains(&extension) || SAMPLE_EXTENSIONS.contains(&extension)).then_some(stem)
}

/// Whether a text has the expressions of a template language, such as Jinja, ERB or the token replacement of a pipeline.
pub fn has_template_markers(text: &str) -> bool {
    ["{{", "{%", "<%", "#{", "= ${", "=${"].iter().any(|marker| text.contains(marker))
}

/// Whether a file is a sample that users may copy, such as `terraform.tfvars.example`.
pub(crate) fn is_sample(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| SAMPLE_EXTENSIONS.contains(&extension))
}
