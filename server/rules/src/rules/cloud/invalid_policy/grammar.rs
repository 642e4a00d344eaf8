//! The grammar of the IAM policy language. A string with a hole, and a null, may be anything.

use foreplan_schemas::cloud::PolicyKind;
use foreplan_value::HOLE;
use serde_json::{Map, Value as Json};

use super::actions;
use crate::wording::{closest, did_you_mean};

const DOCUMENT_ELEMENTS: [&str; 3] = ["Id", "Statement", "Version"];
const STATEMENT_ELEMENTS: [&str; 9] =
    ["Action", "Condition", "Effect", "NotAction", "NotPrincipal", "NotResource", "Principal", "Resource", "Sid"];
const PRINCIPAL_TYPES: [&str; 5] = ["*", "AWS", "CanonicalUser", "Federated", "Service"];
const VERSIONS: [&str; 2] = ["2012-10-17", "2008-10-17"];
const OPERATORS: [&str; 28] = [
    "ArnEquals",
    "ArnLike",
    "ArnNotEquals",
    "ArnNotLike",
    "BinaryEquals",
    "BinaryNotEquals",
    "Bool",
    "DateEquals",
    "DateGreaterThan",
    "DateGreaterThanEquals",
    "DateLessThan",
    "DateLessThanEquals",
    "DateNotEquals",
    "IpAddress",
    "NotIpAddress",
    "Null",
    "NumericEquals",
    "NumericGreaterThan",
    "NumericGreaterThanEquals",
    "NumericLessThan",
    "NumericLessThanEquals",
    "NumericNotEquals",
    "StringEquals",
    "StringEqualsIgnoreCase",
    "StringLike",
    "StringNotEquals",
    "StringNotEqualsIgnoreCase",
    "StringNotLike",
];

pub struct Flaw {
    /// It completes a sentence whose subject is the policy.
    pub problem: String,
    /// The text in the document that is wrong.
    pub word: Option<String>,
    /// Counted from 1, if there are several.
    pub statement: Option<usize>,
    pub explanation: String,
    pub help: String,
    /// False if AWS accepts the policy, and ignores that part of it.
    pub is_refused: bool,
}

impl Flaw {
    pub fn new(problem: impl Into<String>, explanation: impl Into<String>) -> Flaw {
        Flaw {
            problem: problem.into(),
            word: None,
            statement: None,
            explanation: explanation.into(),
            help: String::new(),
            is_refused: true,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Flaw {
        Flaw { help: help.into(), ..self }
    }

    fn at(self, word: &str) -> Flaw {
        Flaw { word: Some(word.into()), ..self }
    }
}

type Checked = Result<(), Flaw>;
type Statement = Map<String, Json>;

/// Returns the first flaw.
pub fn check(document: &Json, kind: PolicyKind) -> Checked {
    // An empty object is a placeholder, as in a test or an example.
    let Some(document) = document.as_object().filter(|it| !it.is_empty()) else { return Ok(()) };
    known_names(document, &DOCUMENT_ELEMENTS, "has an unknown element")?;
    one_of(document.get("Version"), &VERSIONS, "has an unknown `Version`")?;
    if statements(document).is_empty() && kind != PolicyKind::Key {
        return Err(Flaw::new("has no statement", "").with_help("Add a statement, or do not create the policy."));
    }
    let mut sids = Vec::new();
    each_statement(document, |it| check_statement(it, kind).and_then(|()| check_sid(it, kind, &mut sids)))
}

/// Returns the first part of a valid document that has no effect.
pub fn check_effect(document: &Json, kind: PolicyKind) -> Checked {
    let Some(document) = document.as_object() else { return Ok(()) };
    let is_listed = |action: &str| {
        let all = statements(document).iter().filter_map(Json::as_object);
        all.flat_map(|it| texts(it, ["Action", "NotAction"])).any(|entry| actions::includes(entry, action))
    };
    let check = |statement: &Statement| {
        let is_missing = |name: &&str| !statement.contains_key(*name) && !statement.contains_key(&format!("Not{name}"));
        if let Some(element) = ["Action", "Resource"].into_iter().find(is_missing).filter(|_| kind == PolicyKind::Key) {
            let help = if element == "Resource" { "Add the resource `*`, which stands for this key." } else { "" };
            let problem = format!("has a statement without `{element}`");
            return Err(Flaw::new(problem, "KMS ignores such a statement.").with_help(help));
        }
        let mut wrong = texts(statement, ["Action", "NotAction"]).filter_map(|it| Some((it, actions::correction(it)?)));
        wrong.find(|(_, meant)| !is_listed(meant)).map_or(Ok(()), |(action, meant)| {
            let flaw = Flaw::new("has a misspelled action", "AWS accepts it, but it matches no request.");
            Err(flaw.at(action).with_help(did_you_mean(Some(&meant))))
        })
    };
    each_statement(document, check).map_err(|flaw| Flaw { is_refused: false, ..flaw })
}

fn statements(document: &Statement) -> &[Json] {
    document.get("Statement").map_or(&[], one_or_many)
}

fn each_statement<'a>(document: &'a Statement, mut check: impl FnMut(&'a Statement) -> Checked) -> Checked {
    let all = statements(document);
    all.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_object()?))).try_for_each(|(index, it)| {
        check(it).map_err(|flaw| Flaw { statement: (all.len() > 1).then_some(index + 1), ..flaw })
    })
}

fn check_statement(statement: &Statement, kind: PolicyKind) -> Checked {
    known_names(statement, &STATEMENT_ELEMENTS, "has an unknown element")?;
    one_of(statement.get("Effect"), &["Allow", "Deny"], "has an unknown `Effect`")?;
    check_presence(statement, kind)?;
    for action in texts(statement, ["Action", "NotAction"]).filter(|it| *it != "*" && !it.contains(HOLE)) {
        match action.split_once(':') {
            None => {
                return Err(
                    Flaw::new("has an action without a service", "An action is written as `service:Name`.").at(action)
                );
            }
            Some((service, _)) if kind == PolicyKind::Trust && !service.eq_ignore_ascii_case("sts") => {
                return Err(Flaw::new(
                    "has an action that is not of `sts`",
                    "A trust policy says only who may assume the role.",
                )
                .at(action));
            }
            Some((service, _)) if kind == PolicyKind::Bucket => {
                let meant = actions::correction(action);
                if meant.is_some() || !service.to_lowercase().starts_with("s3") {
                    let flaw = Flaw::new("has an action that S3 does not have", "").at(action);
                    return Err(flaw.with_help(did_you_mean(meant.as_deref())));
                }
            }
            Some(_) => {}
        }
    }
    let resources = texts(statement, ["Resource", "NotResource"]).filter(|_| kind != PolicyKind::Key);
    if let Some(resource) = resources.into_iter().find(|it| *it != "*" && !may_be_arn(it)) {
        return Err(Flaw::new("has a resource that is not an ARN", "A resource must be an ARN or `*`.").at(resource));
    }
    ["Principal", "NotPrincipal"].iter().filter_map(|name| statement.get(*name)).try_for_each(check_principal)?;
    let mut operators = statement.get("Condition").and_then(Json::as_object).into_iter().flat_map(Map::keys);
    operators.try_for_each(|operator| check_operator(operator))
}

/// Checks the elements that this kind of policy requires or forbids.
fn check_presence(statement: &Statement, kind: PolicyKind) -> Checked {
    let (required, forbidden, name): (&[&str], _, _) = match kind {
        PolicyKind::Identity => {
            (&["Effect", "Action", "Resource"], Some("Principal"), "the policy of a role, a user or a group")
        }
        PolicyKind::Trust => (&["Effect", "Action", "Principal"], Some("Resource"), "a trust policy"),
        PolicyKind::Bucket => (&["Effect", "Action", "Principal", "Resource"], None, "a bucket policy"),
        // KMS accepts a statement without an action or a resource, and ignores it.
        PolicyKind::Key => (&["Principal"], None, "a key policy"),
    };
    let values =
        |element: &str| [element.to_owned(), format!("Not{element}")].into_iter().filter_map(|it| statement.get(&it));
    let is_empty = |value: &Json| value.as_array().is_some_and(Vec::is_empty);
    if let Some(element) =
        forbidden.filter(|it| values(it).any(|value| !is_empty(value) && !value.is_null() && !is_hole(value)))
    {
        return Err(Flaw::new(format!("has a `{element}`"), format!("AWS does not allow this element in {name}.")));
    }
    match required.iter().find(|element| values(element).all(is_empty)) {
        Some(element) => Err(Flaw::new(
            format!("has a statement without `{element}`"),
            format!("AWS requires this element in {name}."),
        )),
        None => Ok(()),
    }
}

fn check_principal(principal: &Json) -> Checked {
    let Some(by_type) = principal.as_object() else {
        let text = principal.as_str().filter(|text| *text != "*" && !text.starts_with(HOLE));
        let flaw = || {
            Flaw::new(
                "has a principal without a type",
                "A principal is `*`, or an object with a key such as `AWS` or `Service`.",
            )
        };
        return text.map_or(Ok(()), |text| Err(flaw().at(text)));
    };
    known_names(by_type, &PRINCIPAL_TYPES, "has an unknown type of principal")?;
    let is_account = |text: &str| {
        text.chars().all(|it| it.is_ascii_digit() || it == HOLE) && (text.len() == 12 || text.contains(HOLE))
    };
    // A deleted role or user is shown by its unique ID.
    let is_unique_id =
        |text: &str| text.len() >= 16 && text.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit());
    match texts(by_type, ["AWS"]).find(|it| !(*it == "*" || may_be_arn(it) || is_account(it) || is_unique_id(it))) {
        Some(text) => {
            Err(Flaw::new("has an invalid principal", "An `AWS` principal must be an ARN, an account ID or `*`.")
                .at(text))
        }
        None => Ok(()),
    }
}

fn check_operator(operator: &str) -> Checked {
    let lower = operator.to_lowercase();
    let name = lower.rsplit(':').next().unwrap_or_default().trim_end_matches("ifexists");
    if operator.contains(HOLE) || OPERATORS.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    // AWS has added operators over time, so only a near miss is certain to be wrong.
    let near = closest(operator, OPERATORS.into_iter());
    near.map_or(Ok(()), |_| {
        Err(Flaw::new("has an unknown condition operator", "").at(operator).with_help(did_you_mean(near)))
    })
}

fn check_sid<'a>(statement: &'a Statement, kind: PolicyKind, earlier: &mut Vec<&'a str>) -> Checked {
    let sid = statement.get("Sid").and_then(Json::as_str).filter(|sid| !sid.is_empty());
    let Some(sid) = sid.filter(|_| matches!(kind, PolicyKind::Identity | PolicyKind::Trust)) else { return Ok(()) };
    if !sid.chars().all(|it| it.is_ascii_alphanumeric() || it == HOLE) {
        return Err(Flaw::new("has an invalid `Sid`", "IAM allows only letters and digits in a `Sid`.").at(sid));
    }
    if earlier.contains(&sid) && !sid.contains(HOLE) && kind == PolicyKind::Identity {
        return Err(Flaw::new("has the same `Sid` twice", "")
            .at(sid)
            .with_help("Give each statement its own `Sid`, or none."));
    }
    earlier.push(sid);
    Ok(())
}

fn known_names(object: &Statement, known: &[&str], problem: &str) -> Checked {
    let is_wrong =
        |(name, value): &(&String, &Json)| !known.contains(&name.as_str()) && !name.contains(HOLE) && !value.is_null();
    object.iter().find(is_wrong).map_or(Ok(()), |(name, _)| Err(unknown_word(name, known, problem)))
}

fn one_of(value: Option<&Json>, known: &[&str], problem: &str) -> Checked {
    let text = value.and_then(Json::as_str).filter(|text| !known.contains(text) && !text.contains(HOLE));
    text.map_or(Ok(()), |text| Err(unknown_word(text, known, problem)))
}

fn unknown_word(word: &str, known: &[&str], problem: &str) -> Flaw {
    let same_letters = known.iter().copied().find(|it| it.eq_ignore_ascii_case(word));
    Flaw::new(problem, "")
        .at(word)
        .with_help(did_you_mean(same_letters.or_else(|| closest(word, known.iter().copied()))))
}

/// The strings of some elements, each of which is one string or a list.
fn texts<'a, const N: usize>(object: &'a Statement, names: [&str; N]) -> impl Iterator<Item = &'a str> {
    let values = names.into_iter().filter_map(|name| object.get(name));
    values.flat_map(one_or_many).filter_map(Json::as_str)
}

fn one_or_many(value: &Json) -> &[Json] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is_hole(value: &Json) -> bool {
    value.as_str().is_some_and(|text| text.chars().eq([HOLE]))
}

/// A policy variable can stand for the start of an ARN too.
fn may_be_arn(text: &str) -> bool {
    let start = text.split([HOLE, '$']).next().unwrap_or_default();
    start.starts_with("arn:") || start.len() < text.len() && "arn:".starts_with(start)
}
