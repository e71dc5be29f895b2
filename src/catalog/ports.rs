//! The protocols for which a firewall rule's ports mean something (data/ports.tsv).

use std::sync::LazyLock;

use super::table::{ByType, items, rows};

pub(super) const TABLE: &str = include_str!("../../data/ports.tsv");

#[derive(Debug)]
pub struct Ports {
    /// The argument that holds the protocol.
    pub protocol: &'static str,
    ports: &'static str,
    protocols: &'static str,
}

impl Ports {
    /// What stands for a port where the protocol has none. An inline rule accepts nothing else there.
    pub const NONE: &'static str = "0";

    /// The arguments that hold a port, or an ICMP type or code.
    pub fn arguments(&self) -> impl Iterator<Item = &'static str> + use<> {
        items(self.ports)
    }

    /// The protocols that have ports, in lower case.
    pub fn protocols(&self) -> impl Iterator<Item = &'static str> + use<> {
        items(self.protocols).map(|item| item.split_once('=').map_or(item, |(protocol, _)| protocol))
    }

    pub fn apply_to(&self, protocol: &str) -> bool {
        self.protocols().any(|listed| listed.eq_ignore_ascii_case(protocol))
    }

    /// The protocols whose ports may be left out, each with the value that this stands for.
    pub fn defaults(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        items(self.protocols).filter_map(|item| item.split_once('='))
    }
}

static PORTS: LazyLock<ByType<Ports>> = LazyLock::new(|| {
    rows(TABLE).map(|[kind, protocol, ports, protocols]| (kind, Ports { protocol, ports, protocols })).collect()
});

pub fn ports(kind: &str) -> Option<&'static Ports> {
    PORTS.get(kind).next()
}
