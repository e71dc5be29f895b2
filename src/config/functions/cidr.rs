//! Arithmetic on IP networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::arguments::*;
use crate::value::Value;

const NO_ROOM: Stop = Stop::Invalid("the network has no room for that");

struct Network {
    net: IpNet,
    first: u128,
    last: u128,
}

impl Network {
    fn from(args: Arguments) -> Outcome<Network> {
        let net: IpNet = args.text(0)?.parse().map_err(|_| Stop::Invalid("the prefix is not in CIDR notation"))?;
        let bits = |address| match address {
            IpAddr::V4(address) => u128::from(address.to_bits()),
            IpAddr::V6(address) => address.to_bits(),
        };
        Ok(Network { net, first: bits(net.network()), last: bits(net.broadcast()) })
    }

    fn address(&self, bits: Option<u128>) -> Outcome<IpAddr> {
        let bits = bits.filter(|bits| (self.first..=self.last).contains(bits)).ok_or(NO_ROOM)?;
        Ok(match self.net {
            IpNet::V4(_) => Ipv4Addr::from_bits(bits as u32).into(),
            IpNet::V6(_) => Ipv6Addr::from_bits(bits).into(),
        })
    }

    /// The prefix length and the number of addresses of a subnet that is `new_bits` longer.
    fn part(&self, new_bits: usize) -> Outcome<(usize, u128)> {
        let length = usize::from(self.net.prefix_len()).saturating_add(new_bits);
        let host_bits = usize::from(self.net.max_prefix_len()).checked_sub(length).ok_or(NO_ROOM)?;
        Ok((length, 1_u128.checked_shl(host_bits as u32).ok_or(Stop::Symbolic)?))
    }
}

pub fn host(args: Arguments) -> Outcome {
    let (network, number) = (Network::from(args)?, i128::from(args.integer(1)?));
    let bits =
        if number < 0 { network.last.checked_add_signed(number + 1) } else { network.first.checked_add_signed(number) };
    Ok(network.address(bits)?.to_string().into())
}

pub fn netmask(args: Arguments) -> Outcome {
    let net = Network::from(args)?.net;
    require(matches!(net, IpNet::V4(_)), "only IPv4 has netmasks")?;
    Ok(net.netmask().to_string().into())
}

pub fn subnet(args: Arguments) -> Outcome {
    let network = Network::from(args)?;
    let (length, size) = network.part(args.size(1)?)?;
    let start = size.checked_mul(args.size(2)? as u128).and_then(|offset| network.first.checked_add(offset));
    Ok(format!("{}/{length}", network.address(start)?).into())
}

pub fn subnets(args: Arguments) -> Outcome {
    let network = Network::from(args)?;
    let mut free = Some(network.first);
    let next = |index| {
        let (length, size) = network.part(args.size(index)?)?;
        let start = free.and_then(|free| free.checked_next_multiple_of(size));
        free = start.and_then(|start| start.checked_add(size));
        Ok(format!("{}/{length}", network.address(start)?).into())
    };
    (1..args.0.len()).map(next).collect::<Outcome<_>>().map(Value::List)
}
