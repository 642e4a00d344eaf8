//! Makes the bundled provider data from real provider binaries.
