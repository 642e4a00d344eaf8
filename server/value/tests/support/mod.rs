//! A scope that stands in for the resources and locals of measured.json, with some opaque values besides.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use foreplan_syntax::{Access, File, Name, NodeId, parse, parse_expression};
use foreplan_value::*;

pub static TABLE: LazyLock<serde_json::Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../measured.json")).unwrap());
static PREAMBLE: LazyLock<File> = LazyLock::new(|| parse(TABLE["preamble"].as_str().unwrap()));

pub const TERRAFORM_1_5: Dialect = Dialect { engine: Engine::Terraform, minor: 5 };
const SITE: Site = Site { file: FileId(0), node: NodeId(0) };

pub struct World(pub Dialect);

pub fn eval(text: &str) -> Result<Value, Error> {
    World(Dialect::NEWEST_TERRAFORM).eval(text)
}

fn origin(marks: Marks, name: &str) -> Trail {
    Trail::origin(marks, SITE, Event::Local { name: name.into() })
}

fn computed(ty: Type) -> Value {
    Value::unknown(ty).with(&origin(Marks::UNKNOWN, "computed"))
}

fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::object(entries.map(|(name, value)| (name.into(), value)).into())
}

fn random_string(length: i64) -> Value {
    object([
        ("id", computed(Type::String)),
        ("keepers", Value::null(Type::map(Type::String))),
        ("length", Value::number(length)),
        ("min_upper", Value::number(0)),
        ("override_special", Value::null(Type::String)),
        ("result", computed(Type::String)),
        ("special", Value::bool(true)),
    ])
}

impl World {
    pub fn eval(&self, text: &str) -> Result<Value, Error> {
        let expr = parse_expression(text).unwrap_or_else(|error| panic!("{text}: {}", error.message));
        evaluate(&expr, FileId(0), self, &[])
    }

    fn terraform_data(&self, name: &str) -> Result<Value, Error> {
        let block = PREAMBLE
            .body
            .blocks_of("resource")
            .find(|block| block.labels[0].text == "terraform_data" && block.labels[1].text == name);
        let input = evaluate(&block.unwrap().body.attribute("input").unwrap().value, FileId(0), self, &[])?;
        let id = if self.0.refines() { computed(Type::String).not_null() } else { computed(Type::String) };
        Ok(object([
            ("id", id),
            ("output", computed(input.ty())),
            ("input", input),
            ("triggers_replace", Value::null(Type::Dynamic)),
        ]))
    }
}

impl Scope for World {
    fn resolve(&self, root: &Name, attributes: &[&Name], _: &[Access], _: Site) -> Result<(Value, usize), Error> {
        let name = attributes.first().ok_or_else(|| Error::new("no such reference"))?.as_str();
        let repeated = |ty| {
            Value::partly(Opaque {
                ty,
                at_plan: AtPlan::Known,
                seen: None,
                typical: Some(random_string(4)),
                text: None,
            })
        };
        let value = match (root.as_str(), name) {
            ("local", _) => {
                let locals = PREAMBLE.body.blocks_of("locals").next().unwrap();
                evaluate(&locals.body.attribute(name).unwrap().value, FileId(0), self, &[])?
            }
            ("terraform_data", _) => self.terraform_data(name)?,
            ("random_integer", _) => object([("result", computed(Type::Number))]),
            ("random_string", "s") => random_string(8),
            ("random_string", "counted") => Value::tuple(vec![random_string(4); 2]),
            ("random_string", "none") => Value::tuple(Vec::new()),
            ("random_string", "keyed") => object([("a", random_string(4)), ("b", random_string(4))]),
            ("opaque", "counted") => repeated(Type::list(Type::Dynamic)),
            ("opaque", "keyed") => repeated(Type::map(Type::Dynamic)),
            ("opaque", "any") => Value::opaque(Type::Dynamic, AtPlan::Known),
            ("opaque", "bool") => Value::opaque(Type::Bool, AtPlan::Known),
            ("opaque", "string") => Value::opaque(Type::String, AtPlan::Known),
            ("opaque", "arn") => Value::non_empty_string(Presence::Sure),
            ("opaque", "key_id") => Value::non_empty_string(Presence::Likely),
            ("opaque", "list") => Value::opaque(Type::list(Type::String), AtPlan::Known),
            ("opaque", "unseen") => Value::unseen(),
            ("marked", _) => Value::string(name).with(&origin(Marks::from_name(&name.to_uppercase()).unwrap(), name)),
            _ => return Err(Error::new("no such reference")),
        };
        Ok((value, 1))
    }

    fn dialect(&self) -> Dialect {
        self.0
    }

    fn working_directory(&self) -> &Path {
        Path::new("/project")
    }

    fn read_file(&self, path: &Path, _: Site) -> (Result<Arc<[u8]>, FileError>, Trail) {
        let text = match path.strip_prefix("/project").map(|name| name.to_str().unwrap()) {
            Ok("again.tftpl") => Ok(r#"${templatefile("again.tftpl", {})}${templatefile("again.tftpl", {})}"#),
            Ok(name) => TABLE["files"][name].as_str().ok_or(FileError::Missing),
            Err(_) => Err(FileError::Unseen),
        };
        (text.map(|text| text.as_bytes().into()), origin(Marks::FILE, "read"))
    }

    fn list_files(&self, folder: &Path, _: usize) -> Option<Vec<String>> {
        (folder == Path::new("/project")).then(|| vec!["a.txt".into(), "b.md".into(), "deep/c.txt".into()])
    }

    fn file_id(&self, _: &Path) -> FileId {
        FileId(1)
    }

    fn now(&self) -> i64 {
        1_800_000_000
    }
}

/// One line: constants as JSON, `?` for unknown, `known` and `unseen` for opaque, and `error`.
pub fn sketch(result: &Result<Value, Error>) -> String {
    let Ok(value) = result else { return "error".into() };
    let member = |value: &Value| sketch(&Ok(value.clone()));
    match &value.kind {
        Kind::Unknown(_) => "?".into(),
        Kind::Opaque(opaque) => {
            let seen = opaque.seen.as_ref().map(|seen| format!(" with {}", member(seen)));
            let typical =
                opaque.typical.as_ref().filter(|it| !it.is_opaque()).map(|it| format!(" like {}", member(it)));
            format!("{:?}{}{}", opaque.at_plan, seen.unwrap_or_default(), typical.unwrap_or_default()).to_lowercase()
        }
        Kind::Sequence(sequence) => format!("[{}]", sequence.items().iter().map(member).collect::<Vec<_>>().join(",")),
        Kind::Mapping(mapping) => {
            let entries: Vec<String> =
                mapping.entries().iter().map(|(key, it)| format!("{key}:{}", member(it))).collect();
            format!("{{{}}}", entries.join(","))
        }
        _ => value.to_string(),
    }
}

/// Each line reads `expression ==> sketch`.
pub fn check_in(dialect: Dialect, table: &str) {
    let rows =
        table.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| line.rsplit_once(" ==> ").unwrap());
    let faults: Vec<String> = rows
        .map(|(text, expected)| (text, expected, sketch(&World(dialect).eval(text))))
        .filter(|(_, expected, got)| got != expected)
        .map(|(text, expected, got)| format!("{text} gives {got:.200}, not {expected}"))
        .collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

pub fn check(table: &str) {
    check_in(Dialect::NEWEST_TERRAFORM, table);
}
