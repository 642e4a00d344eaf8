use std::io::{Cursor, Write};

use foreplan_tests::samples::GATE;

use crate::server::{Answer, Server};
use crate::{GATED, fetch, fetch_with, found, project, refused};

/// The names are written as they are, whatever they lead to.
pub fn tar_gz(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(text.len() as u64);
        header.set_cksum();
        archive.append(&header, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn each_way_to_name_an_archive_is_followed() {
    let server = Server::plain();
    let packed = server
        .answer("/gate.tgz", [Answer::of(tar_gz(&[("README", ""), ("docs/a.md", ""), ("top-1.0/sub/main.tf", GATE)]))]);
    let zipped = server.answer("/gate.zip", [Answer::of(zip(&[("main.tf", GATE)]))]);
    let page = format!("<html><meta name=\"terraform-get\" content=\"{zipped}\" /></html>");
    for source in [
        format!("{packed}//top-1.0/sub"),
        format!("{packed}//*/sub"),
        format!("{packed}//top-[0-9].*/s*"),
        server.answer("/wildcard", [Answer::with_header(200, "X-Terraform-Get", "./gate.tgz//top-*/sub")]),
        zipped.clone(),
        server.answer("/bare", [Answer::of(zip(&[("main.tf", GATE)]))]) + "?archive=zip",
        server.answer("/moved.zip", [Answer::with_header(302, "Location", "/gate.zip")]),
        server.answer("/header", [Answer::with_header(200, "X-Terraform-Get", "./gate.zip")]),
        server.answer("/page", [Answer::of(page)]),
    ] {
        let project = project(&source, "");
        assert!(found(&project).is_empty());
        fetch(&project, &[]);
        assert_eq!(found(&project), [GATED], "{source}");
    }
}

#[test]
fn no_entry_is_written_outside_its_folder() {
    let (server, outside) = (Server::plain(), tempfile::tempdir().unwrap());
    let absolute = outside.path().join("escaped");
    for name in [absolute.to_str().unwrap(), "../../../escaped", "a/../../../../escaped"] {
        for (path, archive) in [("/a.tgz", tar_gz(&[(name, "x")])), ("/a.zip", zip(&[(name, "x")]))] {
            let project = project(&server.answer(path, [Answer::of(archive)]), "");
            assert!(refused(&project, &[]).contains("outside its folder"), "{name} in {path}");
            assert!(!absolute.exists() && !project.cache().join("modules/v1/escaped").exists());
        }
    }
}

#[test]
fn an_archive_that_unpacks_past_the_limit_is_refused() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let mut header = tar::Header::new_gnu();
    header.set_path("zeros").unwrap();
    header.set_size(257 << 20);
    header.set_cksum();
    let server = Server::plain();
    let archive = [gzip(header.as_bytes()), gzip(&vec![0; 1 << 20]).repeat(258)].concat();
    let project = project(&server.answer("/a.tgz", [Answer::of(archive)]), "");
    assert!(refused(&project, &[]).contains("exceeds the limit of 256 MiB"));
    assert_eq!(std::fs::read_dir(project.cache().join("modules/v1/scratch")).unwrap().count(), 0);
}

#[test]
fn only_a_temporary_failure_is_retried() {
    let server = Server::plain();
    let flaky = server.answer("/a.zip", [Answer::status(503), Answer::of(zip(&[("main.tf", GATE)]))]);
    fetch(&project(&flaky, ""), &[]);
    assert_eq!(server.asked().len(), 2);
    assert!(refused(&project(&server.url("/absent.zip"), ""), &[]).contains("HTTP 404"));
    assert_eq!(server.asked().len(), 1);
}

#[test]
fn a_server_that_stalls_times_out() {
    let server = Server::plain();
    let source = server.answer("/a.zip", [Answer { stalls_at: Some(1), ..Answer::of("long") }]);
    assert!(refused(&project(&source, ""), &["--timeout", "1"]).contains("timed out"));
}

#[test]
fn a_password_in_the_address_is_sent_and_never_printed() {
    let server = Server::plain();
    let project = project(&format!("http://me:secret@{}/a.zip?token=secret", server.host), "");
    let check = project.run(&["check", "--min-severity", "hint", "--output-format", "json"]);
    let printed = refused(&project, &[]) + &check.stdout + &check.stderr;
    assert!(printed.contains("/a.zip") && !printed.contains("secret"), "{printed}");
    assert!(server.asked()[0].contains("Basic bWU6c2VjcmV0"));
}

#[test]
fn a_proxy_is_used_except_for_this_machine() {
    let (server, proxy) = (Server::plain(), Server::plain());
    for (variable, source) in
        [("HTTP_PROXY", "http://a.example.test/a.zip"), ("https_proxy", "https://a.example.test/a.zip")]
    {
        fetch_with(&project(source, ""), &[(variable, &proxy.url("")), ("NO_PROXY", "b.example.test")]);
        assert!(proxy.asked()[0].contains("a.example.test"), "{variable}");
    }
    fetch_with(&project(&server.url("/a.zip"), ""), &[("HTTP_PROXY", &proxy.url(""))]);
    assert_eq!((server.asked().len(), proxy.asked().len()), (1, 0));
}

#[test]
fn a_server_can_ask_for_a_pause_up_to_the_timeout() {
    let server = Server::plain();
    let busy = |pause| [Answer::with_header(429, "Retry-After", pause), Answer::of(zip(&[("main.tf", GATE)]))];
    fetch(&project(&server.answer("/a.zip", busy("1")), ""), &[]);
    assert_eq!(server.asked().len(), 2);
    let reason = refused(&project(&server.answer("/a.zip", busy("3600")), ""), &[]);
    assert!(reason.contains("HTTP 429 and asked to wait 3600 seconds") && server.asked().len() == 1, "{reason}");
}

#[test]
fn a_wildcard_must_match_one_folder() {
    let server = Server::plain();
    let packed = server.answer("/a.tgz", [Answer::of(tar_gz(&[("a/main.tf", GATE), ("b/main.tf", GATE)]))]);
    let page = server.answer("/page", [Answer::with_header(200, "X-Terraform-Get", &format!("{packed}//*"))]);
    assert!(refused(&project(&page, ""), &[]).contains("`*` matches more than one folder"));

    let project = project(&format!("{packed}//*"), "");
    fetch(&project, &[]);
    assert!(project.run(&["check"]).stderr.contains("This module was not checked"));
}
