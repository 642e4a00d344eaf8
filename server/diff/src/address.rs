//! The address of an instance, as the steps from the root to it.

use foreplan_analysis::{Address, AddressStep, InstanceKey, Key};
use foreplan_syntax::Name;

pub(crate) const NO_KEY: InstanceKey = InstanceKey::Known(Key::None);

/// A resource or a call in one instance of its module.
pub(crate) type BlockAddress = (Vec<AddressStep>, Name);

pub(crate) fn steps_of(address: &Address) -> Vec<AddressStep> {
    let calls = address.calls.iter().map(|(name, key)| (format!("module.{name}"), key));
    let all = calls.chain(address.resource.iter().map(|(name, key)| (name.to_string(), key)));
    all.map(|(name, key)| (name.into(), InstanceKey::Known(key.clone()))).collect()
}

/// The block that the step at `depth` is an instance of.
pub(crate) fn block_at(address: &[AddressStep], depth: usize) -> BlockAddress {
    (address[..depth].to_vec(), address[depth].0.clone())
}

pub(crate) fn is_determined(key: &InstanceKey) -> bool {
    matches!(key, InstanceKey::Known(_))
}

pub(crate) fn is_call(step: &AddressStep) -> bool {
    step.0.starts_with("module.")
}

/// Empty for a module.
pub(crate) fn type_of(address: &[AddressStep]) -> &str {
    address.last().filter(|step| !is_call(step)).and_then(|(name, _)| name.split('.').next()).unwrap_or_default()
}

/// Formats an address as a plan does, without the keys that cannot be determined.
pub(crate) fn written(address: &[AddressStep]) -> String {
    let step = |(name, key): &AddressStep| match key {
        InstanceKey::Known(key) => format!("{name}{key}"),
        _ => name.to_string(),
    };
    address.iter().map(step).collect::<Vec<String>>().join(".")
}

pub(crate) fn without_keys(address: &[AddressStep]) -> String {
    address.iter().map(|(name, _)| name.as_str()).collect::<Vec<&str>>().join(".")
}
