//! Repeats a request that failed temporarily, and describes the last failure. A description names only the host.

use std::time::{Duration, SystemTime};
use std::{fmt, io, thread};

use anyhow::{Result, anyhow, ensure};

/// The pause before each retry, unless the server asks for another.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// A response with an HTTP status of 400 or more.
#[derive(Debug)]
pub struct ErrorStatus {
    status: u16,
    retry_after: Option<Duration>,
}

impl ErrorStatus {
    /// `retry_after` is the header `Retry-After`, which is a number of seconds or a date.
    pub fn new(status: u16, retry_after: Option<&str>, now: SystemTime) -> ErrorStatus {
        let until = |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(now).unwrap_or_default());
        let retry_after =
            retry_after.and_then(|it| it.trim().parse().map(Duration::from_secs).ok().or_else(|| until(it)));
        ErrorStatus { status, retry_after }
    }

    pub fn is_not_found(&self) -> bool {
        self.status == 404
    }
}

impl fmt::Display for ErrorStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            status @ (401 | 403) => write!(
                formatter,
                "denied access (HTTP {status}); set a token in `TF_TOKEN_*` or in the credentials file for a private \
                registry, or a password in `.netrc` for an archive"
            ),
            404 => write!(formatter, "returned \"not found\" (HTTP 404)"),
            status => write!(formatter, "returned HTTP {status}"),
        }
    }
}

impl std::error::Error for ErrorStatus {}

/// Runs `attempt` until it succeeds or fails permanently. Fails at once if the server asks for a pause longer than
/// `timeout`.
pub fn retried<T>(host: &str, timeout: Duration, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let mut result = attempt();
    for usual in PAUSES {
        let Some(error) = result.as_ref().err().filter(|error| is_temporary(error)) else { break };
        let requested = error.downcast_ref::<ErrorStatus>().and_then(|it| it.retry_after);
        if let Some(pause) = requested {
            let seconds = pause.as_secs();
            ensure!(pause <= timeout, "{host} {error} and asked to wait {seconds} seconds, which exceeds the timeout");
        }
        thread::sleep(requested.map_or(usual, |pause| pause.max(usual)));
        result = attempt();
    }
    result.map_err(|error| match error.downcast_ref() {
        _ if error.is::<ErrorStatus>() => anyhow!("{host} {error}"),
        Some(ureq::Error::Timeout(_)) => anyhow!("{host} timed out"),
        Some(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => {
            anyhow!("the address or the token for {host} is not valid")
        }
        _ => error.context(format!("cannot download from {host}")),
    })
}

fn is_temporary(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        // A certificate that is refused comes as invalid data.
        Some(ureq::Error::Io(error)) => !matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::TimedOut),
        Some(ureq::Error::ConnectionFailed | ureq::Error::Protocol(_)) => true,
        _ => matches!(error.downcast_ref(), Some(ErrorStatus { status: 408 | 429 | 500.., .. })),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_a_number_of_seconds_or_a_date() {
        let now = httpdate::parse_http_date("Wed, 01 Jan 2025 10:00:00 GMT").unwrap();
        for (header, seconds) in [
            ("7", Some(7)),
            ("Wed, 01 Jan 2025 10:01:30 GMT", Some(90)),
            ("Wed, 01 Jan 2025 09:00:00 GMT", Some(0)),
            ("-1", None),
            ("soon", None),
        ] {
            assert_eq!(ErrorStatus::new(429, Some(header), now).retry_after, seconds.map(Duration::from_secs));
        }
    }
}
