//! A provider with the resource types `thing_part` and `thing_spare`, which can be told to misbehave. It speaks protocol 6.
//!
//! The first argument is a behaviour: `works`, `crashes`, `hangs`, `spins` or `refuses-settings`. The name of each call
//! is appended to the file that the second argument names.

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::{env, process};

use bytes::Bytes;
use prost::Message;
use tokio::net::TcpListener;

/// The fields of a plan request that the answer needs.
#[derive(Message)]
struct PlanRequest {
    #[prost(bytes, tag = "3")]
    proposed: Vec<u8>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [behaviour, log] = [1, 2].map(|index| env::args().nth(index).unwrap_or_default());
    let mut log = File::options().create(true).append(true).open(log)?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("1|6|tcp|{}|grpc|", listener.local_addr()?);
    let (stream, _) = listener.accept().await?;
    stream.set_nodelay(true)?;
    let mut connection = h2::server::handshake(stream).await?;
    while let Some((request, mut responder)) = connection.accept().await.transpose()? {
        let method = request.uri().path().rsplit('/').next().unwrap_or_default().to_owned();
        log.write_all(format!("{method} {}\n", process::id()).as_bytes())?;
        let behaviour = behaviour.clone();
        tokio::spawn(async move {
            let (mut body, mut frame) = (request.into_body(), Vec::new());
            while let Some(Ok(data)) = body.data().await {
                body.flow_control().release_capacity(data.len())?;
                frame.extend(data);
            }
            let reply = answer(&behaviour, &method, &frame[5..]);
            let frame = [&[0][..], &(reply.len() as u32).to_be_bytes(), &reply].concat();
            responder.send_response(http::Response::new(()), false)?.send_data(Bytes::from(frame), true)
        });
    }
    Ok(())
}

fn answer(behaviour: &str, method: &str, request: &[u8]) -> Vec<u8> {
    const ERROR_SEVERITY: [u8; 2] = [1 << 3, 1];
    match (method, behaviour) {
        ("GetProviderSchema", _) => schema(),
        ("ConfigureProvider" | "PlanResourceChange", "refuses-settings") => {
            let diagnostics = if method == "ConfigureProvider" { 1 } else { 4 };
            field(diagnostics, [&ERROR_SEVERITY[..], &field(2, "the token is not valid")].concat())
        }
        ("PlanResourceChange", "crashes") => process::exit(2),
        ("PlanResourceChange", "hangs") => loop {
            std::thread::park();
        },
        ("PlanResourceChange", "spins") => loop {
            std::hint::spin_loop();
        },
        ("PlanResourceChange", _) => {
            let replaced_for = field(2, field(1, field(1, "name")));
            [field(1, PlanRequest::decode(request).unwrap().proposed), replaced_for].concat()
        }
        _ => Vec::new(),
    }
}

fn schema() -> Vec<u8> {
    const REQUIRED: u8 = 4;
    const OPTIONAL: u8 = 5;
    let attribute = |name: &str, description: &str, flag: u8| {
        field(2, [field(1, name), field(2, "\"string\""), field(3, description), vec![flag << 3, 1]].concat())
    };
    let block = [attribute("name", "What the part is called.", REQUIRED), attribute("note", "", OPTIONAL)].concat();
    let resource = |name: &str| field(2, [field(1, name), field(2, field(2, &block))].concat());
    [field(1, field(2, "")), resource("thing_part"), resource("thing_spare")].concat()
}

/// Encodes a string, bytes or a message as a field of Protocol Buffers.
fn field(tag: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoded = Vec::new();
    prost::encoding::bytes::encode(tag, &content.as_ref().to_vec(), &mut encoded);
    encoded
}
