//! Blocking unary gRPC calls to a process on this machine.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use h2::client::SendRequest;
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};

const WINDOW_BYTES: u32 = 1 << 30;
/// The largest schemas are about a tenth of this.
const MAX_REPLY_BYTES: usize = 256 << 20;
/// A byte that says "not compressed", and the length.
const FRAME_HEADER_BYTES: usize = 5;

pub struct Channel {
    runtime: Runtime,
    sender: SendRequest<Bytes>,
}

impl Channel {
    /// `network` and `address` are as the provider printed them. Providers use TCP only on Windows.
    pub fn connect(network: &str, address: &str) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let sender = runtime.block_on(async {
            #[cfg(unix)]
            if network == "unix" {
                let stream = tokio::net::UnixStream::connect(address).await?;
                // A provider that is killed leaves its socket behind.
                std::fs::remove_file(address)?;
                return handshake(stream).await;
            }
            let address = address.parse().ok().filter(|it: &SocketAddr| network == "tcp" && it.ip().is_loopback());
            let stream = TcpStream::connect(address.context("it does not listen on this machine")?).await?;
            stream.set_nodelay(true)?;
            handshake(stream).await
        })?;
        Ok(Self { runtime, sender })
    }

    /// `give_up` is asked once a second while there is no answer.
    pub fn call<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        mut give_up: impl FnMut() -> bool,
    ) -> Result<R> {
        self.runtime.block_on(async {
            let mut exchange = pin!(self.exchange(method, request.encode_to_vec()));
            loop {
                match tokio::time::timeout(Duration::from_secs(1), &mut exchange).await {
                    Ok(reply) => return Ok(R::decode(&reply?[FRAME_HEADER_BYTES..])?),
                    Err(_) if give_up() => bail!("{method} hangs"),
                    Err(_) => {}
                }
            }
        })
    }

    async fn exchange(&self, method: &str, message: Vec<u8>) -> Result<Vec<u8>> {
        let head = http::Request::post(format!("http://localhost/{method}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers");
        let (response, mut stream) = self.sender.clone().ready().await?.send_request(head.body(())?, false)?;
        stream.send_data([&[0][..], &u32::try_from(message.len())?.to_be_bytes(), &message].concat().into(), true)?;

        let (head, mut body) = response.await?.into_parts();
        let mut reply = Vec::new();
        while let Some(data) = body.data().await.transpose()? {
            body.flow_control().release_capacity(data.len())?;
            reply.extend_from_slice(&data);
            ensure!(reply.len() <= MAX_REPLY_BYTES, "the answer to {method} is too large");
        }
        let trailers = body.trailers().await?.unwrap_or(head.headers);
        if reply.len() < FRAME_HEADER_BYTES {
            bail!("{method} failed: {:?}", trailers.get("grpc-message").context("an empty answer")?);
        }
        Ok(reply)
    }
}

async fn handshake(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Result<SendRequest<Bytes>> {
    let mut builder = h2::client::Builder::new();
    builder.initial_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES);
    let (sender, connection) = builder.handshake(stream).await?;
    tokio::spawn(connection);
    Ok(sender)
}
