//! Paths, files and templates.

use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use foreplan_syntax::{Expr, ExprKind, Name, Span, TemplatePart};

use super::encodings::{base64_hash, hex_hash, in_base64, utf8};
use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::eval::ValuePosition;
use crate::opaque::opaque_result;
use crate::{Engine, Error, ErrorKind, FileError, TemplateProblem, Type, Value};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("abspath(path: string) string", "A path from the root of the file system.", |call, it| {
            let scope = call.context.scope;
            let path = || Ok(from_path(&path_clean::clean(scope.working_directory().join(it[0].text()))));
            if scope.runs_in_place() { path() } else { call.unmodelled() }
        }),
        define("basename(path: string) string", "The last part of a path.", |_, it| {
            let last = it[0].text().rsplit(is_separator).find(|part| !part.is_empty());
            Ok(Value::string(last.unwrap_or(if it[0].text().is_empty() { "." } else { "/" })))
        }),
        define("dirname(path: string) string", "A path without its last part.", |_, it| {
            Ok(from_path(&path_clean::clean(it[0].text().trim_end_matches(|character| !is_separator(character)))))
        }),
        define(
            "pathexpand(path: string) string",
            "A path with the home folder in place of a leading `~`.",
            |call, it| {
                if it[0].text().starts_with('~') { call.unmodelled() } else { Ok(it[0].clone()) }
            },
        ),
        define("file(path: string) string", "The text of a UTF-8 file.", |call, it| read(call, it, utf8)),
        define("filebase64(path: string) string", "A file in Base64.", |call, it| {
            read(call, it, |bytes| Ok(in_base64(bytes)))
        }),
        define("filemd5(path: string) string", "The MD5 hash of a file, in hexadecimal.", hex_file::<md5::Md5>),
        define("filesha1(path: string) string", "The SHA-1 hash of a file, in hexadecimal.", hex_file::<sha1::Sha1>),
        define(
            "filesha256(path: string) string",
            "The SHA-256 hash of a file, in hexadecimal.",
            hex_file::<sha2::Sha256>,
        ),
        define(
            "filesha512(path: string) string",
            "The SHA-512 hash of a file, in hexadecimal.",
            hex_file::<sha2::Sha512>,
        ),
        define(
            "filebase64sha256(path: string) string",
            "The SHA-256 hash of a file, in Base64.",
            base64_file::<sha2::Sha256>,
        ),
        define(
            "filebase64sha512(path: string) string",
            "The SHA-512 hash of a file, in Base64.",
            base64_file::<sha2::Sha512>,
        ),
        define("fileexists(path: string) bool", "Whether there is a file at a path.", fileexists),
        define(
            "fileset(folder: string, pattern: string) set(string)",
            "The files under a folder that match a pattern.",
            fileset,
        ),
        define(
            "templatefile(path: string +OPAQUE, variables: any +OPAQUE) any",
            "Renders a template file.",
            templatefile,
        )
        .keeping_shape(),
        define(
            "templatestring(template: string, variables: any +OPAQUE) string",
            "Renders a string as a template.",
            templatestring,
        )
        .keeping_shape()
        .nullable_in(crate::Engine::OpenTofu)
        .since(Some(9), Some(7)),
    ]
}

fn from_path(path: &Path) -> Value {
    Value::string(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// None for a path in the home folder, which is not the same for everyone.
fn located(call: &Invocation, path: &Value) -> Option<PathBuf> {
    let path = path.as_str().filter(|path| !path.starts_with('~'))?;
    Some(path_clean::clean(call.context.scope.working_directory().join(path.as_str())))
}

/// Reads a file. A missing one may be created before the plan, so it only fails inside `try` or `can`.
fn read_or(
    call: &Invocation,
    path: &Value,
    otherwise: impl Fn() -> Value,
    with: impl FnOnce(&[u8], &Path) -> Result<Value>,
) -> Result<Value> {
    let (written, Some(path)) = (path, located(call, path)) else { return Ok(otherwise()) };
    let (content, trail) = call.context.scope.read_file(&path, call.site);
    let result = match content {
        Ok(bytes) if call.context.spend(bytes.len() / 64) => with(&bytes, &path),
        Err(FileError::Missing) if call.context.is_attempt.get() => Err(Error::new("there is no such file")),
        Err(FileError::Missing | FileError::Unprepared) => {
            call.context.note_missing_file(path.as_path().into(), written, call.site);
            Ok(otherwise())
        }
        _ => Ok(otherwise()),
    };
    result.map(|value| value.with(&trail)).map_err(|error| error.because_of(&trail))
}

fn read(call: &Invocation, arguments: &[Value], with: fn(&[u8]) -> Result<Value>) -> Result<Value> {
    read_or(call, &arguments[0], || call.opaque(&[]), |bytes, _| with(bytes))
}

fn hex_file<Hash: sha2::Digest>(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    read(call, arguments, |bytes| Ok(hex_hash::<Hash>(bytes)))
}

fn base64_file<Hash: sha2::Digest>(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    read(call, arguments, |bytes| Ok(base64_hash::<Hash>(bytes)))
}

fn fileexists(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let Some(path) = located(call, &arguments[0]) else { return call.unmodelled() };
    let (content, trail) = call.context.scope.read_file(&path, call.site);
    let exists = match content {
        Err(FileError::Unseen | FileError::Unprepared) => call.opaque(&[]),
        content => Value::bool(content.is_ok()),
    };
    Ok(exists.with(&trail.as_condition()))
}

fn fileset(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let pattern = from_path(&path_clean::clean(Path::new(".").join(arguments[1].text().trim_start_matches('/'))));
    let pattern = pattern.text();
    // Only the folder before the first wildcard is listed.
    let fixed = pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())]
        .rfind('/')
        .map_or(0, |slash| slash + 1);
    let (start, wild) = pattern.split_at(fixed);
    let depth = if wild.contains("**") { usize::MAX } else { wild.matches('/').count() + 1 };
    let folder = located(call, &arguments[0]).map(|folder| path_clean::clean(folder.join(start)));
    let Some(files) = folder.and_then(|folder| call.context.scope.list_files(&folder, depth)) else {
        return call.unmodelled();
    };
    call.context.spend(100 + files.len());
    let matching = || {
        let mut glob = globset::GlobBuilder::new(wild);
        let glob = glob.literal_separator(true).backslash_escape(true).empty_alternates(true).build().ok()?;
        let matcher = globset::GlobSetBuilder::new().add(glob).build().ok()?;
        let found = files.iter().filter(|file| matcher.is_match(file));
        Some(Value::set(Type::String, found.map(|file| Value::string(format!("{start}{file}"))).collect()))
    };
    // No name contains a null character, and the length of the pattern shows where it ends.
    let key = format!("{}\0{pattern}{}", pattern.len(), files.join("\0"));
    call.context.memoised(|memo| &memo.file_sets, &key, matching).map_or_else(|| call.unmodelled(), Ok)
}

fn templatefile(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    if call.context.is_rendering() && call.context.dialect.engine == Engine::Terraform {
        return fail("a template cannot render another template");
    }
    let unread = || {
        call.context.may_fail_if(true);
        opaque_result(Type::String, arguments, call.site)
    };
    let rendered = read_or(call, &arguments[0], unread, |bytes, path| {
        match str::from_utf8(bytes).map(|text| parsed_template(call, text)) {
            Ok(Some(template)) => {
                let rendered =
                    render(call, &template, ValuePosition::File(call.context.scope.file_id(path)), &arguments[1]);
                rendered.map_err(|error| {
                    let Some(span) = failing_span(&template, &error) else { return error };
                    let problem = match error.kind() {
                        // The site of the error will be the outermost call, which passes nothing to an inner template.
                        ErrorKind::MissingVariable(name) if !call.context.is_rendering() => {
                            TemplateProblem::MissingVariable(name.clone())
                        }
                        _ => TemplateProblem::Evaluation(error.to_string()),
                    };
                    error.in_template(path, span, problem).within(line_of(bytes, span.start))
                })
            }
            Ok(None) => match str::from_utf8(bytes)
                .ok()
                .filter(|text| text.len() <= foreplan_syntax::MAX_BYTES)
                .map(foreplan_syntax::template_error)
            {
                Some(Some(error)) if !error.is_past_limit => {
                    let failure = Error::new(format!("{} is not valid", line_of(bytes, error.span.start)));
                    Err(failure.in_template(path, error.span, TemplateProblem::Syntax(error.message)))
                }
                _ => Ok(unread()),
            },
            Err(_) => fail("the file is not UTF-8"),
        }
    });
    Ok(rendered?.with(&arguments[0].trail))
}

fn failing_span(template: &Expr, error: &Error) -> Option<Span> {
    let (node, mut span) = (error.site()?.node, None);
    template.walk(&mut |expr| span = span.or((expr.id == node).then_some(expr.span)));
    span
}

fn line_of(template: &[u8], offset: u32) -> String {
    let line = 1 + template.iter().take(offset as usize).filter(|byte| **byte == b'\n').count();
    format!("line {line} of the template")
}

/// Terraform looks for every name before it renders, also on a branch that is not taken.
fn require_variables(template: &Expr, place: ValuePosition, variables: &[(Name, Value)]) -> Result<()> {
    fn add_loop_names<'a>(parts: &'a [TemplatePart], names: &mut Vec<&'a Name>) {
        for part in parts {
            match part {
                TemplatePart::If(it) => {
                    [&it.then, &it.otherwise].into_iter().for_each(|parts| add_loop_names(parts, names))
                }
                TemplatePart::For(it) => {
                    names.extend(it.head.key_name.iter().chain([&it.head.value_name]).map(|word| &word.text));
                    add_loop_names(&it.body, names);
                }
                _ => {}
            }
        }
    }
    let (mut bound, mut missing) = (Vec::new(), None);
    template.walk(&mut |expr| match &expr.kind {
        ExprKind::Template(parts) => add_loop_names(parts, &mut bound),
        ExprKind::For(it) => bound.extend(it.head.key_name.iter().chain([&it.head.value_name]).map(|word| &word.text)),
        ExprKind::Variable(name) if !bound.contains(&name) && crate::types::find_by_name(variables, name).is_none() => {
            missing.get_or_insert((name, expr.id));
        }
        _ => {}
    });
    let Some((name, node)) = missing else { return Ok(()) };
    let error =
        Error::new(format!("no value is passed for `{name}`")).of_kind(ErrorKind::MissingVariable(name.clone()));
    Err(if let ValuePosition::File(file) = place { error.at(crate::Site { file, node }) } else { error })
}

fn templatestring(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let Some(template) = parsed_template(call, arguments[0].text()) else { return Ok(call.opaque(arguments)) };
    let rendered = render(call, &template, ValuePosition::Call(call.site), &arguments[1])?;
    let (text, dialect) = (call.convert(&rendered, &Type::String)?, call.context.dialect);
    Ok(if call.function.refines_result(dialect) { text.not_null_in(dialect) } else { text }.with(&arguments[0].trail))
}

fn parsed_template(call: &Invocation, text: &str) -> Option<Arc<Expr>> {
    if text.len() > foreplan_syntax::MAX_BYTES {
        return None;
    }
    call.context.memoised(|memo| &memo.templates, text, || foreplan_syntax::parse_template(text).ok().map(Arc::new))
}

fn render(call: &Invocation, template: &Expr, place: ValuePosition, variables: &Value) -> Result<Value> {
    call.context.spend(template.span.range().len() / 64);
    let is_plain_text = matches!(template.kind, ExprKind::String(_));
    let mut bindings = if is_plain_text { Vec::new() } else { variables.entries().unwrap_or_default() };
    if variables.is_opaque() {
        template.walk(&mut |expr| {
            if let ExprKind::Variable(name) = &expr.kind {
                bindings.extend(call.context.attribute(variables, name, call.site).map(|value| (name.clone(), value)));
            }
        });
    } else if variables.as_mapping().is_none() {
        return fail("the variables must be a map or an object");
    } else {
        require_variables(template, place, &bindings)?;
    }
    let rendered = call.context.render(template, place, &bindings)?;
    Ok(rendered.limited_to(variables.at_plan()).with(&variables.inherited()))
}
