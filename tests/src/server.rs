//! A web server on loopback that gives set answers, and keeps what it was asked.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Default)]
pub struct Answer {
    pub status: u16,
    pub header: Option<(&'static str, String)>,
    pub body: Vec<u8>,
    /// After this many bytes of the body it sends no more, until the client hangs up.
    pub stalls_at: Option<usize>,
    /// The pause before each twentieth of the body.
    pub pause: Duration,
}

impl Answer {
    pub fn of(body: impl Into<Vec<u8>>) -> Answer {
        Answer { status: 200, body: body.into(), ..Answer::default() }
    }

    pub fn status(status: u16) -> Answer {
        Answer { status, ..Answer::default() }
    }

    pub fn with_header(status: u16, name: &'static str, value: &str) -> Answer {
        Answer { status, header: Some((name, value.into())), ..Answer::default() }
    }
}

#[derive(Default)]
struct State {
    /// By path. The last of a list is given from then on.
    answers: HashMap<String, Vec<Answer>>,
    heads: Vec<String>,
}

pub struct Server {
    /// With its port.
    pub host: String,
    /// What a client must trust, if it speaks HTTPS.
    pub certificate: Option<String>,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn plain() -> Server {
        Server::start(None)
    }

    pub fn secure() -> Server {
        // All servers share one certificate, so that a client can trust several of them.
        static IDENTITY: LazyLock<rcgen::CertifiedKey<rcgen::KeyPair>> =
            LazyLock::new(|| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
        let identity = &*IDENTITY;
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        #[expect(deprecated, reason = "it lacks post-quantum key exchange, which a server on loopback does not need")]
        let tls = ServerConfig::builder().with_no_client_auth();
        let tls = tls.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
        Server { certificate: Some(identity.cert.pem()), ..Server::start(Some(Arc::new(tls))) }
    }

    fn start(tls: Option<Arc<ServerConfig>>) -> Server {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<State>>::default());
        let server =
            Server { host: listener.local_addr().unwrap().to_string(), certificate: None, state: state.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (tls, state) = (tls.clone(), state.clone());
                thread::spawn(move || match tls {
                    Some(tls) => serve(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &state),
                    None => serve(stream, &state),
                });
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}://{}{path}", if self.certificate.is_some() { "https" } else { "http" }, self.host)
    }

    /// Gives the URL.
    pub fn answer(&self, path: &str, answers: impl Into<Vec<Answer>>) -> String {
        self.state.lock().unwrap().answers.insert(path.into(), answers.into());
        self.url(path)
    }

    /// The `Authorization` header of each request since the last call, or an empty string where there was none.
    pub fn authorizations(&self) -> Vec<String> {
        let value =
            |head: &String| head.lines().find_map(|it| it.strip_prefix("authorization: ")).unwrap_or_default().into();
        self.asked().iter().map(value).collect()
    }

    /// The head of each request since the last call.
    pub fn asked(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().heads)
    }
}

fn serve(stream: impl Read + Write, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let Some(path) = lines.first().and_then(|line| line.split([' ', '?']).nth(1)) else { return Ok(()) };
    let mut state = state.lock().unwrap();
    state.heads.push(lines.join("\n"));
    let answer = match state.answers.get_mut(path) {
        Some(answers) if answers.len() > 1 => answers.remove(0),
        answers => answers.map_or(Answer::status(404), |answers| answers[0].clone()),
    };
    drop(state);

    let header = answer.header.map(|(name, value)| format!("{name}: {value}\r\n")).unwrap_or_default();
    let (stream, length) = (reader.get_mut(), answer.body.len());
    write!(stream, "HTTP/1.1 {} Set\r\n{header}Content-Length: {length}\r\nConnection: close\r\n\r\n", answer.status)?;
    for piece in answer.body[..answer.stalls_at.unwrap_or(length)].chunks(length.div_ceil(20).max(1)) {
        thread::sleep(answer.pause);
        stream.write_all(piece)?;
    }
    stream.flush()?;
    io::copy(&mut reader, &mut io::sink()).map(drop)
}
