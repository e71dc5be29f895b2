//! Terraform's functions on IP networks, such as `cidrsubnet("10.0.0.0/16", 8, 2)`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::arguments::{Arguments, Outcome, Stop, require};
use crate::value::Value;

const NO_ROOM: Stop = Stop::Invalid("the network has no room for that");

/// A network, with its first and last address as numbers so that IPv4 and IPv6 share their arithmetic.
struct Network {
    prefix: IpNet,
    first: u128,
    last: u128,
}

struct SubnetSize {
    prefix_length: usize,
    address_count: u128,
}

impl Network {
    fn from_first_argument(args: Arguments) -> Outcome<Network> {
        let prefix: IpNet = args.text(0)?.parse().map_err(|_| Stop::Invalid("the prefix is not in CIDR notation"))?;
        Ok(Network { prefix, first: address_number(prefix.network()), last: address_number(prefix.broadcast()) })
    }

    /// The address with this number, which must lie in the network. `None` stands for a number that overflowed.
    fn address(&self, number: Option<u128>) -> Outcome<IpAddr> {
        let number = number.filter(|number| (self.first..=self.last).contains(number)).ok_or(NO_ROOM)?;
        Ok(match self.prefix {
            IpNet::V4(_) => Ipv4Addr::from_bits(number as u32).into(),
            IpNet::V6(_) => Ipv6Addr::from_bits(number).into(),
        })
    }

    /// The size of a subnet whose prefix is `new_bits` longer.
    fn subnet_size(&self, new_bits: usize) -> Outcome<SubnetSize> {
        let prefix_length = usize::from(self.prefix.prefix_len()).saturating_add(new_bits);
        let host_bits = usize::from(self.prefix.max_prefix_len()).checked_sub(prefix_length).ok_or(NO_ROOM)?;
        let address_count = 1_u128.checked_shl(host_bits as u32).ok_or(Stop::Symbolic)?;
        Ok(SubnetSize { prefix_length, address_count })
    }

    /// A subnet in CIDR notation.
    fn subnet(&self, start: Option<u128>, size: &SubnetSize) -> Outcome {
        Ok(format!("{}/{}", self.address(start)?, size.prefix_length).into())
    }
}

fn address_number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => u128::from(address.to_bits()),
        IpAddr::V6(address) => address.to_bits(),
    }
}

pub fn cidrhost(args: Arguments) -> Outcome {
    let network = Network::from_first_argument(args)?;
    let host_number = i128::from(args.integer(1)?);
    // A negative number counts from the end, where -1 is the last address.
    let number = if host_number < 0 {
        network.last.checked_add_signed(host_number + 1)
    } else {
        network.first.checked_add_signed(host_number)
    };
    Ok(network.address(number)?.to_string().into())
}

pub fn cidrnetmask(args: Arguments) -> Outcome {
    let prefix = Network::from_first_argument(args)?.prefix;
    require(matches!(prefix, IpNet::V4(_)), "only IPv4 has netmasks")?;
    Ok(prefix.netmask().to_string().into())
}

pub fn cidrsubnet(args: Arguments) -> Outcome {
    let network = Network::from_first_argument(args)?;
    let size = network.subnet_size(args.size(1)?)?;
    let offset = size.address_count.checked_mul(args.size(2)? as u128);
    let start = offset.and_then(|offset| network.first.checked_add(offset));
    network.subnet(start, &size)
}

/// Allocates consecutive subnets. Each starts at a multiple of its own size, which can leave gaps.
pub fn cidrsubnets(args: Arguments) -> Outcome {
    let network = Network::from_first_argument(args)?;
    let mut subnets = Vec::new();
    let mut first_free = Some(network.first);
    for index in 1..args.all().len() {
        let size = network.subnet_size(args.size(index)?)?;
        let start = first_free.and_then(|free| free.checked_next_multiple_of(size.address_count));
        first_free = start.and_then(|start| start.checked_add(size.address_count));
        subnets.push(network.subnet(start, &size)?);
    }
    Ok(Value::list(subnets))
}
