//! The arguments of the built-in provisioners and of their connections.

use super::Contents::Open;
use super::Entry;
use super::builder::*;

pub static PROVISIONERS: &[Entry] = &[
    block("file", &[], Open, "Copies a file or a folder to the remote machine.").with(&[
        setting("destination", "The path to write on the remote machine.").required(),
        setting("content", "The text to write, instead of `source`."),
        setting("source", "The local file or folder to copy."),
    ]),
    block("local-exec", &[], Open, "Runs a command on the machine that runs the apply.").with(&[
        setting("command", "The command to run.").required(),
        setting("environment", "Further environment variables for the command."),
        setting("interpreter", "The program that runs the command, followed by its first arguments."),
        setting("quiet", "If true, the command is not printed, but its output still is."),
        setting("working_dir", "The folder to run the command in."),
    ]),
    block("remote-exec", &[], Open, "Runs commands on the remote machine.").with(&[
        setting("inline", "The commands to run, in order."),
        setting("script", "A local script to copy and run."),
        setting("scripts", "Several local scripts to copy and run, in order."),
    ]),
];

/// The contents of a `connection` block.
pub static CONNECTION_SETTINGS: Entry = block("", &[], Open, "").with(&[
    setting("host", "The address of the remote machine.").required(),
    setting("agent", "If false, does not use the SSH agent to sign in."),
    setting("agent_identity", "The identity to prefer among those of the SSH agent."),
    setting("bastion_certificate", "The signed SSH certificate for the bastion host."),
    setting("bastion_host", "A host to connect through."),
    setting("bastion_host_key", "The public key that the bastion host must have."),
    setting("bastion_password", "The password for the bastion host."),
    setting("bastion_port", "The port of the bastion host."),
    setting("bastion_private_key", "The contents of the SSH key for the bastion host."),
    setting("bastion_user", "The user on the bastion host."),
    setting("cacert", "The CA certificate that verifies a WinRM server."),
    setting("certificate", "The signed SSH certificate that goes with `private_key`."),
    setting("host_key", "The public key that the remote machine must have."),
    setting("https", "If true, WinRM uses HTTPS."),
    setting("insecure", "If true, WinRM does not verify the certificate of the server."),
    setting("password", "The password to sign in with."),
    setting("port", "The port to connect to."),
    setting("private_key", "The contents of the SSH key to sign in with."),
    setting("proxy_host", "A proxy for the SSH connection."),
    setting("proxy_port", "The port of the proxy."),
    setting("proxy_scheme", "The protocol of the proxy."),
    setting("proxy_user_name", "The user name for the proxy."),
    setting("proxy_user_password", "The password for the proxy."),
    setting("script_path", "Where scripts are copied to on the remote machine."),
    setting("target_platform", "The system of the remote machine: `unix` or `windows`."),
    setting("timeout", "How long to wait for the connection, such as `5m`."),
    setting("type", "The protocol: `ssh`, which is the default, or `winrm`."),
    setting("use_ntlm", "If true, WinRM signs in with NTLM."),
    setting("user", "The user to sign in as."),
]);
