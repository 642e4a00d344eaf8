use std::fmt;

/// Why provider data could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The text is not what `terraform providers schema -json` prints.
    InvalidJson(String),
    UnsupportedJsonVersion(String),
    ProviderMissing {
        source: String,
        present: Vec<String>,
    },
    NotProviderData,
    UnsupportedFormat(u32),
    Damaged,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidJson(reason) => write!(f, "not the output of `terraform providers schema -json`: {reason}"),
            Self::UnsupportedJsonVersion(version) => {
                write!(f, "the schema has format_version {version}, and only 0.x and 1.x can be read")
            }
            Self::ProviderMissing { source, present } if present.is_empty() => {
                write!(f, "there is no schema for {source}, nor for any other provider")
            }
            Self::ProviderMissing { source, present } => {
                write!(f, "there is no schema for {source}, only for {}", present.join(", "))
            }
            Self::NotProviderData => write!(f, "not a Foreplan schema file"),
            Self::UnsupportedFormat(format) => write!(
                f,
                "the schema file has format {format}, which this release cannot read: upgrade, or add the provider again"
            ),
            Self::Damaged => write!(f, "the schema file is damaged or cut short: add the provider again"),
        }
    }
}

impl std::error::Error for Error {}
