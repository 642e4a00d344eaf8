//! The crate's tests, in one binary so that they link once.

mod constants;
mod limits;
mod measured;
mod opaque;
mod support;
mod text_shapes;
mod trails;
mod values;
