//! Past any of these a result is unseen. All are far above real use.

/// Nodes in one value or type. A shared part counts once for each place it is in.
pub const VALUE_NODES: usize = 1_000_000;

/// Bytes of text in one value.
pub const TEXT_BYTES: usize = 16 << 20;

/// Levels of nesting in one value or type.
pub const VALUE_DEPTH: usize = 128;

/// Work for one expression: a step for each node evaluated, and more for large arguments and results.
pub const STEPS: usize = 5_000_000;

/// Templates that render further templates.
pub const TEMPLATE_DEPTH: usize = 8;

/// Bits on either side of a number's binary point.
pub const NUMBER_BITS: u64 = 4096;
