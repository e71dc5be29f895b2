//! Puts each change right after the one that it follows from.

/// Orders `0..parents.len()` depth first, and gives each its parent. A cycle, which inference can make, is cut.
pub fn under_root_causes(parents: &[Option<usize>]) -> Vec<(usize, Option<usize>)> {
    let mut children = vec![Vec::new(); parents.len()];
    for (child, parent) in parents.iter().enumerate() {
        if let Some(siblings) = parent.and_then(|parent| children.get_mut(parent)) {
            siblings.push(child);
        }
    }
    let roots = (0..parents.len()).filter(|&index| parents[index].is_none());
    let (mut order, mut placed) = (Vec::with_capacity(parents.len()), vec![false; parents.len()]);
    for root in roots.chain(0..parents.len()) {
        let mut stack = vec![(root, None)];
        while let Some((index, parent)) = stack.pop() {
            if !std::mem::replace(&mut placed[index], true) {
                order.push((index, parent));
                stack.extend(children[index].iter().rev().map(|&child| (child, Some(index))));
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::under_root_causes;

    #[test]
    fn followers_come_after_their_root() {
        let order = under_root_causes(&[Some(3), None, Some(0), None]);
        assert_eq!(order, [(1, None), (3, None), (0, Some(3)), (2, Some(0))]);
    }

    #[test]
    fn a_cycle_loses_no_change() {
        assert_eq!(under_root_causes(&[Some(1), Some(0)]), [(0, None), (1, Some(0))]);
    }
}
