//! What follows from the surveys of a whole unit: the order of its functions, and what all the users of a symbol do.
//!
//! Functions are optimised bottom-up, so the call graph's cycles must be broken. Within a strongly connected
//! component only the calls that may be inlined count, and a depth-first search drops those that still close a cycle.
//! It starts from the functions that callers want least, which thus become the loop breakers.

use base::{Groups, IndexVec, id, index_vec};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rtl::unit::Name;
use rustc_hash::FxHashMap;

use crate::survey::{Appeal, Argument, Constant, Mention};
use crate::{Survey, passes};

/// No function waits for a longer chain of others, which bounds the stack that a query takes.
const GREATEST_HEIGHT: u32 = 256;

/// More calls than this count as many, so that one more changes nothing.
const MOST_CALLS: u8 = 5;

id! {
    struct Node = "node{}"
}

/// A function, a variable, or anything else that names symbols.
pub struct Member<'a> {
    /// If it defines one.
    pub name: Option<&'a Name>,
    pub survey: &'a Survey,
    /// No other unit can name it.
    pub is_internal: bool,
}

/// What the rest of the unit means for one member.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Standing {
    /// How many direct calls of it there are, if they are few and the unit has no other use for it.
    pub(crate) calls: Option<u8>,
    /// Those are all the calls that there can be, however many.
    pub(crate) is_closed: bool,
    /// What every one of them passes.
    pub(crate) arguments: Vec<Option<Constant>>,
    /// It is in a cycle of the call graph.
    pub(crate) is_recursive: bool,
    pub is_read: bool,
    pub is_written: bool,
    pub escapes: bool,
}

impl Standing {
    pub const UNKNOWN: Standing = Standing {
        calls: None,
        is_closed: false,
        arguments: Vec::new(),
        is_recursive: true,
        is_read: true,
        is_written: true,
        escapes: true,
    };
}

#[derive(Debug, PartialEq, Eq)]
pub struct Program {
    numbers: FxHashMap<Name, Node>,
    nodes: IndexVec<Node, NodeData>,
}

#[derive(Debug, PartialEq, Eq)]
struct NodeData {
    standing: Standing,
    appeal: Appeal,
    component: u32,
    /// Greater than that of each member that it may ask about.
    height: u32,
}

type Mentions<'a> = Groups<Node, (Node, &'a Mention)>;

impl Program {
    pub fn new(members: &[Member]) -> Program {
        let mut numbers = FxHashMap::default();
        for (position, member) in members.iter().enumerate().rev() {
            numbers.extend(member.name.map(|name| (name.clone(), Node::new(position))));
        }
        let mentions: Mentions = Groups::from_fn(members.len(), members.len(), |node: Node, out| {
            let all = members[node.index()].survey.mentions.iter();
            out.extend(all.filter_map(|mention| Some((*numbers.get(&mention.name)?, mention))));
        });
        let nodes = standings(members, &mentions).into_iter().zip(members).map(|(standing, member)| {
            let is_wanted = member.survey.appeal != Appeal::IfCalledOnce || standing.calls == Some(1);
            NodeData {
                standing,
                appeal: if is_wanted { member.survey.appeal } else { Appeal::Never },
                component: 0,
                height: 0,
            }
        });
        let mut program = Program { numbers, nodes: nodes.collect() };
        program.propagate_arguments(&mentions);
        program.order(members, &mentions);
        program
    }

    pub fn standing(&self, name: &Name) -> &Standing {
        const UNKNOWN: &Standing = &Standing::UNKNOWN;
        self.numbers.get(name).map_or(UNKNOWN, |&node| &self.nodes[node].standing)
    }

    /// Going by this, each function finds those that it asks about done.
    pub fn height(&self, name: &Name) -> u32 {
        self.numbers.get(name).map_or(0, |&node| self.nodes[node].height)
    }

    /// Whether `user` may ask about `callee`. No chain of these comes back to its start.
    pub fn precedes(&self, callee: &Name, user: &Name) -> bool {
        let (Some(&callee), Some(&user)) = (self.numbers.get(callee), self.numbers.get(user)) else {
            return false;
        };
        self.counts(callee, user) && self.nodes[callee].height < self.nodes[user].height
    }

    fn counts(&self, callee: Node, user: Node) -> bool {
        let (callee, user) = (&self.nodes[callee], &self.nodes[user]);
        callee.height < GREATEST_HEIGHT
            && (callee.component != user.component || callee.appeal != Appeal::Never)
    }

    fn order(&mut self, members: &[Member], mentions: &Mentions) {
        let mut graph: DiGraph<(), ()> = DiGraph::with_capacity(members.len(), mentions.item_count());
        members.iter().for_each(|_| _ = graph.add_node(()));
        for user in self.nodes.indices() {
            let index = |node: Node| NodeIndex::new(node.index());
            mentions[user].iter().for_each(|&(callee, _)| _ = graph.add_edge(index(user), index(callee), ()));
        }
        let mut states: IndexVec<Node, Option<bool>> = index_vec![None; members.len()];
        // Each comes after those that it uses.
        for (component, number) in kosaraju_scc(&graph).into_iter().zip(1..) {
            let mut roots: Vec<Node> = component.into_iter().map(|node| Node::new(node.index())).collect();
            for &node in &roots {
                let is_recursive =
                    roots.len() > 1 || mentions[node].iter().any(|&(callee, _)| callee == node);
                (self.nodes[node].component, self.nodes[node].standing.is_recursive) = (number, is_recursive);
            }
            roots.sort_unstable_by_key(|&node| (self.nodes[node].appeal, members[node.index()].name));
            roots.into_iter().for_each(|root| self.search(root, mentions, &mut states));
        }
    }

    /// A state says whether the search has left the node.
    fn search(&mut self, root: Node, mentions: &Mentions, states: &mut IndexVec<Node, Option<bool>>) {
        if states[root].is_some() {
            return;
        }
        states[root] = Some(false);
        let mut stack = vec![(root, 0)];
        while let Some((user, next)) = stack.pop() {
            let Some(&(callee, mention)) = mentions[user].get(next) else {
                states[user] = Some(true);
                continue;
            };
            let is_apart = self.nodes[callee].component != self.nodes[user].component;
            let counts = self.counts(callee, user) && (is_apart || mention.calls > 0);
            if counts && states[callee].is_none() {
                states[callee] = Some(false);
                stack.extend([(user, next), (callee, 0)]);
                continue;
            } else if counts && states[callee] == Some(true) {
                self.nodes[user].height = self.nodes[user].height.max(self.nodes[callee].height + 1);
            }
            stack.push((user, next + 1));
        }
    }

    /// Interprocedural constant propagation with pass-through jump functions, after Callahan and others. A parameter
    /// is unseen, then a constant, and then varying, which is `Some(None)`.
    fn propagate_arguments(&mut self, mentions: &Mentions) {
        let mut lengths: IndexVec<Node, Option<usize>> = index_vec![None; self.nodes.len()];
        for user in self.nodes.indices() {
            for &(callee, mention) in
                mentions[user].iter().filter(|it| self.nodes[it.0].standing.is_closed && it.1.calls > 0)
            {
                lengths[callee] = Some(lengths[callee].unwrap_or(usize::MAX).min(mention.arguments.len()));
            }
        }
        let mut params: IndexVec<Node, Vec<Option<Option<&Constant>>>> =
            lengths.iter().map(|length| vec![None; length.unwrap_or(0)]).collect();
        let (mut pending, mut is_pending): (Vec<Node>, _) =
            (self.nodes.indices().collect(), index_vec![true; params.len()]);
        while let Some(user) = pending.pop() {
            is_pending[user] = false;
            for &(callee, mention) in mentions[user].iter().filter(|it| it.1.calls > 0) {
                for position in 0..params[callee].len() {
                    let passed = match &mention.arguments[position] {
                        Argument::Constant(constant) => Some(constant),
                        Argument::Param(own, ty) => match params[user].get(*own as usize) {
                            Some(None) => continue,
                            own => own.copied().flatten().flatten().filter(|constant| constant.ty == *ty),
                        },
                        Argument::Varying => None,
                    };
                    let earlier = params[callee][position];
                    let met = Some(passed.filter(|_| earlier.is_none_or(|earlier| earlier == passed)));
                    params[callee][position] = met;
                    if met != earlier && !std::mem::replace(&mut is_pending[callee], true) {
                        pending.push(callee);
                    }
                }
            }
        }
        for (node, params) in self.nodes.iter_mut().zip(params) {
            let count = params.iter().rposition(|param| param.flatten().is_some()).map_or(0, |last| last + 1);
            node.standing.arguments = params[..count].iter().map(|param| param.flatten().cloned()).collect();
        }
    }
}

fn standings(members: &[Member], mentions: &Mentions) -> IndexVec<Node, Standing> {
    let unused =
        Standing { calls: Some(0), is_read: false, is_written: false, escapes: false, ..Standing::UNKNOWN };
    let mut standings: IndexVec<Node, Standing> = index_vec![unused; members.len()];
    for user in standings.indices() {
        for &(callee, mention) in &mentions[user] {
            let standing = &mut standings[callee];
            standing.calls = standing.calls.map(|calls| calls.saturating_add(mention.calls));
            standing.is_read |= mention.is_read;
            standing.is_written |= mention.is_written;
            standing.escapes |= mention.escapes;
        }
    }
    for (standing, member) in standings.iter_mut().zip(members) {
        let is_only_called = !(standing.escapes || standing.is_read || standing.is_written);
        standing.is_read |= standing.calls != Some(0);
        standing.calls = standing.calls.filter(|&calls| is_only_called && calls <= MOST_CALLS);
        standing.is_closed = member.is_internal
            && is_only_called
            && !member.name.is_some_and(passes::library::may_be_called_unseen);
        if !member.is_internal {
            *standing = Standing { calls: standing.calls, ..Standing::UNKNOWN };
        }
    }
    standings
}
