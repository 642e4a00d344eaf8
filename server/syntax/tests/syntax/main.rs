mod expressions;
mod formatting;
mod json;
mod limits;
mod outline;
mod recovery;
mod reparsing;
mod structure;
