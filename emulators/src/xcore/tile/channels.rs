//! Channel ends, which carry tokens: bytes of data, and control tokens.
//!
//! The first token that an end sends opens a *route* to its destination, which hears nobody else until an
//! END or a PAUSE closes it. Tokens wait in the destination's buffer. A word is four, the highest first.

use std::collections::VecDeque;

use super::events::Trigger;
use super::resources::{Resource, kind};
use super::{Halt, Outcome, Tile, Wait};
use crate::processor::Exception;
use crate::xcore::exceptions::Kind;

const BUFFER_TOKENS: usize = 8;
pub const WORD_TOKENS: usize = 4;

const END: Token = Token::Control(1);
/// It closes the route, and is not delivered.
const PAUSE: Token = Token::Control(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Data(u8),
    Control(u8),
}

#[derive(Clone, Default)]
pub struct ChannelEnd {
    pub trigger: Trigger,
    /// An id, or zero until it is set.
    pub destination: u32,
    pub network: u32,
    pub buffer: VecDeque<Token>,
    route: Option<Route>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    To(usize),
    /// The destination was not in use, so the tokens are dropped.
    Nowhere,
}

impl ChannelEnd {
    /// The top half of an id is its tile, and this tile is 0.
    pub fn is_local(&self) -> bool {
        matches!(self.destination.to_le_bytes(), [kind::CHANNEL_END, _, 0, 0])
    }

    /// Whether an input of so many tokens need not wait. A control token cuts a word short.
    pub fn has(&self, tokens: usize) -> bool {
        self.buffer.len() >= tokens || self.first_control_token().is_some()
    }

    fn first_control_token(&self) -> Option<usize> {
        self.buffer.iter().position(|token| matches!(token, Token::Control(_)))
    }

    fn destination_number(&self) -> usize {
        self.destination.to_le_bytes()[1].into()
    }
}

impl Tile {
    pub(super) fn channel_end(&mut self, id: u32) -> Outcome<usize> {
        match self.resource(id)? {
            Resource::ChannelEnd(number) => Ok(number),
            other => Err(other.unsuitable()),
        }
    }

    pub(super) fn aim(&mut self, end: usize, destination: u32) -> Outcome {
        if self.channel_ends[end].route.is_some() {
            return Err(Resource::ChannelEnd(end).refuse("a route is still open from channel end"));
        }
        if !matches!(destination as u8, kind::CHANNEL_END | kind::CONFIGURATION) {
            return Err(Resource::ChannelEnd(end).refuse("that is no destination for channel end"));
        }
        self.channel_ends[end].destination = destination;
        Ok(())
    }

    pub(super) fn is_busy(&self, end: usize) -> bool {
        let ChannelEnd { buffer, route, .. } = &self.channel_ends[end];
        !buffer.is_empty() || route.is_some() || self.is_claimed(end)
    }

    fn is_claimed(&self, end: usize) -> bool {
        self.channel_ends.iter().any(|(_, source)| source.route == Some(Route::To(end)))
    }

    /// The route that an end has, or else the one that it could open now.
    fn route(&self, end: usize) -> Option<Route> {
        let source = &self.channel_ends[end];
        source.route.or_else(|| match source.destination_number() {
            destination if self.channel_ends.get(destination).is_none() => Some(Route::Nowhere),
            destination => (!self.is_claimed(destination)).then_some(Route::To(destination)),
        })
    }

    pub(super) fn can_send(&self, end: usize, tokens: usize) -> bool {
        self.route(end).is_some_and(|route| match route {
            Route::To(destination) => self.channel_ends[destination].buffer.len() + tokens <= BUFFER_TOKENS,
            Route::Nowhere => true,
        })
    }

    /// Sends one token or a word, whole or not at all.
    pub(super) fn send(&mut self, end: usize, tokens: &[Token]) -> Outcome {
        if self.channel_ends[end].destination == 0 {
            let id = Resource::ChannelEnd(end).id();
            return Err(Kind::LinkError.because("there is no destination for channel end", id).into());
        }
        if !self.channel_ends[end].is_local() {
            return Err(Exception::Unsupported("channels to other tiles or to the switch").into());
        }
        let route = self.route(end);
        self.channel_ends[end].route = route;
        if !self.can_send(end, tokens.len()) {
            return Err(Halt::Wait(Wait::Output { end, tokens: tokens.len() }));
        }
        if let Some(Route::To(destination)) = route {
            self.channel_ends[destination].buffer.extend(tokens.iter().filter(|&&token| token != PAUSE));
        }
        if let [END | PAUSE] = tokens {
            self.close_route(end);
        }
        Ok(())
    }

    /// The destination passes straight to the sender that has waited longest for it, so none starves.
    fn close_route(&mut self, end: usize) {
        let Some(Route::To(destination)) = self.channel_ends[end].route.take() else { return };
        let wants_it = |end: &ChannelEnd| end.is_local() && end.destination_number() == destination;
        let next = self.longest_waiting(|wait| match wait {
            Wait::Output { end: other, .. } => {
                self.channel_ends.get(other).is_some_and(wants_it).then_some(other)
            }
            _ => None,
        });
        if let Some((_, other)) = next {
            self.channel_ends[other].route = Some(Route::To(destination));
        }
    }

    /// Waits for some tokens. Gives the place of the first control token among them, from 1, or else 0.
    pub(super) fn find_control_token(&self, end: usize, tokens: usize) -> Outcome<u32> {
        if !self.channel_ends[end].has(tokens) {
            return Err(Halt::Wait(Wait::Input { end, tokens }));
        }
        let place = self.channel_ends[end].first_control_token().filter(|&place| place < tokens);
        Ok(place.map_or(0, |place| place as u32 + 1))
    }

    pub(super) fn receive_data(&mut self, end: usize, tokens: usize) -> Outcome<u32> {
        if self.find_control_token(end, tokens)? != 0 {
            return Err(
                Resource::ChannelEnd(end).refuse("a control token came instead of data to channel end")
            );
        }
        let append = |word, (Token::Data(byte) | Token::Control(byte))| word << u8::BITS | u32::from(byte);
        Ok(self.channel_ends[end].buffer.drain(..tokens).fold(0, append))
    }

    pub(super) fn receive_control(&mut self, end: usize, wanted: Option<u32>) -> Outcome<u32> {
        let (buffer, resource) = (&mut self.channel_ends[end].buffer, Resource::ChannelEnd(end));
        match buffer.front() {
            None => Err(Halt::Wait(Wait::Input { end, tokens: 1 })),
            Some(Token::Data(_)) => {
                Err(resource.refuse("data came instead of a control token to channel end"))
            }
            Some(&Token::Control(token)) if wanted.is_some_and(|wanted| wanted != token.into()) => {
                Err(resource.refuse("the wrong control token came to channel end"))
            }
            Some(&Token::Control(token)) => {
                buffer.pop_front();
                Ok(token.into())
            }
        }
    }
}
