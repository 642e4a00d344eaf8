//! Finds a field of a request in the service models of botocore, and reads its limits.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use anyhow::Result;
use foreplan_schemas::limits::Limit;
use foreplan_schemas::validation::Check;
use serde::Deserialize;
use smol_str::SmolStr;

use super::markers::Landing;
use super::recorder::{Call, Field};

/// By the letters and digits of the ID of each service, in lower case.
pub struct Models(BTreeMap<String, Service>);

#[derive(Deserialize)]
struct Service {
    metadata: Metadata,
    operations: BTreeMap<String, Operation>,
    shapes: HashMap<String, Shape>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    service_id: String,
    protocol: String,
}

#[derive(Deserialize)]
struct Operation {
    http: Http,
    input: Option<Member>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Http {
    method: String,
    request_uri: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shape {
    r#type: String,
    members: BTreeMap<String, Member>,
    /// The member that is the whole body of a request.
    payload: Option<String>,
    /// The elements of a list.
    member: Option<Member>,
    key: Option<Member>,
    value: Option<Member>,
    min: Option<f64>,
    max: Option<f64>,
    pattern: Option<String>,
    r#enum: Vec<SmolStr>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    shape: String,
    location_name: Option<String>,
    query_name: Option<String>,
}

fn letters(id: &str) -> String {
    id.to_lowercase().matches(char::is_alphanumeric).collect()
}

impl Models {
    /// Reads the newest version of each service.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut services = BTreeMap::new();
        for service in fs::read_dir(folder)? {
            let versions = fs::read_dir(service?.path()).into_iter().flatten().flatten();
            let Some(newest) = versions.map(|version| version.path()).max() else { continue };
            let file = flate2::read::GzDecoder::new(File::open(newest.join("service-2.json.gz"))?);
            let service: Service = serde_json::from_reader(BufReader::new(file))?;
            services.insert(letters(&service.metadata.service_id), service);
        }
        Ok(Self(services))
    }

    pub fn operation_names(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(|service| service.operations.keys()).map(String::as_str)
    }

    /// None if the field is not found, or has no limits.
    pub fn limit(&self, Landing { path, part, call, field }: &Landing) -> Option<Limit> {
        let service = self.0.get(&letters(&call.service))?;
        let (name, operation) = service.operation(call)?;
        let checks = service.checks(service.shape_of(operation, field)?);
        (!checks.is_empty()).then(|| Limit { path: path.into(), part: *part, operation: name.into(), checks })
    }
}

impl Http {
    fn segments(&self) -> impl Iterator<Item = &str> {
        self.request_uri.split('?').take(1).flat_map(|path| path.split('/')).filter(|it| !it.is_empty())
    }

    /// If the request has this form: the number of fixed parts, by which the most specific form is chosen.
    fn fit(&self, call: &Call) -> Option<usize> {
        let is_label = |segment: &str| segment.starts_with('{');
        let query = self.request_uri.split(['?', '&']).skip(1).filter_map(|it| it.split('=').next());
        let fits = self.method == call.method
            && self.segments().count() == call.segments.len()
            && self.segments().zip(&call.segments).all(|(form, sent)| is_label(form) || form == sent)
            && query.clone().all(|name| call.query_names.iter().any(|sent| sent == name));
        fits.then(|| self.segments().filter(|it| !is_label(it)).count() + query.count())
    }
}

impl Service {
    fn operation(&self, call: &Call) -> Option<(&String, &Operation)> {
        if let Some(name) = &call.operation {
            return self.operations.get_key_value(name);
        }
        let fitting = self.operations.iter().filter_map(|entry| Some((entry.1.http.fit(call)?, entry)));
        fitting.max_by_key(|(fit, _)| *fit).map(|(_, entry)| entry)
    }

    fn shape(&self, member: &Member) -> Option<&Shape> {
        self.shapes.get(&member.shape)
    }

    fn shape_of(&self, operation: &Operation, field: &Field) -> Option<&Shape> {
        let input = self.shape(operation.input.as_ref()?)?;
        let body = input.payload.as_ref().map_or(Some(input), |name| self.shape(input.members.get(name)?));
        match field {
            Field::Segment(index) => {
                let label = operation.http.segments().nth(*index)?.trim_matches(['{', '}', '+']);
                self.descend(input, &[label.to_owned()])
            }
            Field::Parameter(name) => self.descend(input, std::slice::from_ref(name)),
            Field::Value(names) => self.descend(body?, names),
            Field::Key(names) => self.shape(self.descend(body?, names)?.key.as_ref()?),
        }
    }

    /// The shape to which these names of a request lead. For a list, it is the shape of the elements.
    fn descend<'a>(&'a self, shape: &'a Shape, names: &[String]) -> Option<&'a Shape> {
        let is_named = |member: &Member, default: &str, name: &str| {
            let own = [member.query_name.as_deref(), Some(member.location_name.as_deref().unwrap_or(default))];
            own.into_iter().flatten().any(|it| it.eq_ignore_ascii_case(name))
        };
        if let Some(element) = &shape.member {
            // XML and forms may have a name for each element.
            let is_wrapped = names.first().is_some_and(|name| is_named(element, "member", name));
            return self.descend(self.shape(element)?, &names[usize::from(is_wrapped)..]);
        }
        let Some((name, rest)) = names.split_first() else { return Some(shape) };
        match (&shape.key, &shape.value) {
            // A form writes a map as a list of keys and values.
            (Some(key), Some(value)) if self.metadata.protocol == "query" => {
                let half = if is_named(key, "key", names.last()?) { key } else { value };
                self.shape(half)
            }
            (_, Some(value)) => self.descend(self.shape(value)?, rest),
            _ => {
                let (_, member) = shape.members.iter().find(|(own, member)| is_named(member, own, name))?;
                self.descend(self.shape(member)?, rest)
            }
        }
    }

    fn checks(&self, shape: &Shape) -> Vec<Check> {
        // Providers leave out an empty string and a zero, so a minimum of one says nothing.
        let (least, most) = (shape.min.filter(|it| *it > 1.0), shape.max.filter(|it| *it < f64::from(i32::MAX)));
        match shape.r#type.as_str() {
            "string" if !shape.r#enum.is_empty() => {
                // Several services with other protocols accept a value in any case.
                let ignore_case = self.metadata.protocol != "json";
                vec![Check::OneOf { values: shape.r#enum.clone(), ignore_case }]
            }
            "string" => {
                let lengths =
                    [least.map(|it| Check::MinLength(it as usize)), most.map(|it| Check::MaxLength(it as usize))];
                let pattern = shape.pattern.as_deref().and_then(super::pattern::translate).map(Check::Pattern);
                lengths.into_iter().flatten().chain(pattern).collect()
            }
            "integer" | "long" | "double" | "float" => {
                least.map(Check::AtLeast).into_iter().chain(most.map(Check::AtMost)).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::recorder::Request;
    use super::*;

    fn models(protocol: &str) -> Models {
        let service = json!({
            "metadata": { "serviceId": "Widget Store", "protocol": protocol },
            "operations": {
                "CreateWidget": { "http": { "method": "PUT", "requestUri": "/{Name}" }, "input": { "shape": "Input" } },
                "PutLabels": { "http": { "method": "PUT", "requestUri": "/{Name}?labels" }, "input": { "shape": "Input" } },
            },
            "shapes": {
                "Input": { "members": {
                    "Name": { "shape": "Name" },
                    "Parts": { "shape": "Parts", "locationName": "partList" },
                    "Labels": { "shape": "Labels" },
                } },
                "Parts": { "member": { "shape": "Part" } },
                "Part": { "members": { "Name": { "shape": "PartName" } } },
                "Labels": { "key": { "shape": "Key" }, "value": { "shape": "Name" } },
                "Name": { "type": "string", "min": 1, "max": 10 },
                "PartName": { "type": "string", "max": 20 },
                "Key": { "type": "string", "max": 30 },
            },
        });
        Models([("widgetstore".into(), serde_json::from_value(service).unwrap())].into())
    }

    #[test]
    fn a_marker_is_traced_to_its_field_in_each_protocol() {
        let (form, json, xml) = ("application/x-www-form-urlencoded", "application/json", "application/xml");
        let cases = [
            ("query", form, "/", "Action=CreateWidget&partList.member.1.Name=X", "CreateWidget", 20),
            ("query", form, "/", "Action=PutLabels&Labels.entry.1.key=X", "PutLabels", 30),
            ("rest-json", json, "/X", "{}", "CreateWidget", 10),
            ("rest-json", json, "/a?labels", r#"{"Labels":{"X":"b"}}"#, "PutLabels", 30),
            ("rest-json", json, "/a", r#"{"Labels":{"b":"X"}}"#, "CreateWidget", 10),
            ("rest-xml", xml, "/a", "<W><partList><member><Name>X</Name></member></partList></W>", "CreateWidget", 20),
        ];
        for (protocol, content_type, url, body, operation, longest) in cases {
            let headers = [("Content-Type", content_type), ("User-Agent", "sdk/1 api/widgetstore#1.2")];
            let headers = headers.map(|(name, value)| (name.into(), value.into())).to_vec();
            let request = Request::parse("PUT", url, headers, body.as_bytes());
            let field = request.field_with("X").unwrap().clone();
            let limit = models(protocol).limit(&Landing { path: "name".into(), part: None, call: request.call, field });
            let limit = limit.unwrap();
            assert_eq!(
                (limit.operation.as_str(), limit.checks),
                (operation, vec![Check::MaxLength(longest)]),
                "{body}"
            );
        }
    }
}
