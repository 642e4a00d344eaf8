//! Moves this process into a network namespace that has only a loopback interface.

use std::io;
use std::os::fd::AsRawFd;

use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, send, socket};

/// Cuts this process and its future children off from the network. It must be called before any thread is started.
///
/// Some systems allow the namespace but no interface in it. Loopback then stays down.
pub fn leave_network() -> io::Result<()> {
    // In a user namespace, even root cannot return to the network. Where those are disabled, root needs none.
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET).or_else(|_| unshare(CloneFlags::CLONE_NEWNET))?;
    let _ = start_loopback();
    Ok(())
}

/// Sends the netlink request of `ip link set lo up`, since many containers lack that program.
fn start_loopback() -> nix::Result<usize> {
    const LENGTH: u32 = 32;
    const SET_LINK: u16 = 19;
    const IS_REQUEST: u16 = 1;
    const LOOPBACK_INDEX: u32 = 1;
    const IS_UP: u32 = 1;
    let header = [&LENGTH.to_ne_bytes()[..], &SET_LINK.to_ne_bytes(), &IS_REQUEST.to_ne_bytes(), &[0; 8]].concat();
    // The family and the type, the interface, its flags, and the flags to change.
    let link = [0, LOOPBACK_INDEX, IS_UP, IS_UP].map(u32::to_ne_bytes).concat();
    let kernel = socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkRoute)?;
    send(kernel.as_raw_fd(), &[header, link].concat(), MsgFlags::empty())
}
