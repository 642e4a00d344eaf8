//! Installs the programs that tests need and runs them cut off from the network.
