//! Keeps other users out. Anyone on the machine can connect to loopback.
//!
//! The printed address holds a token, which is traded for a cookie. A browser sends that cookie to every port of the
//! host, so it is a secret of its own: it opens one store, and neither the token nor the key follows from it.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use askama::Template;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use blake3::Hash;

use crate::key::Key;

const TOKEN: &str = "token=";

/// The secrets that open one store. They are the same after a restart, on any port.
#[derive(Clone)]
pub struct Access {
    key: Key,
    /// Hashes are compared in constant time.
    token: Hash,
    cookie: Hash,
    /// It differs from store to store, so that two viewers do not replace each other's cookie.
    cookie_name: String,
}

/// A page that goes on to an address at once.
#[derive(Template)]
#[template(path = "onward.html")]
struct Onward<'a> {
    address: &'a str,
}

impl Access {
    /// The secrets of the store at this location.
    pub fn new(key: Key, store: &str) -> Self {
        let cookie_name = format!("testsift-{:.12}", key.secret("name", store).to_hex().as_str());
        Self { token: key.secret("token", store), cookie: key.secret("cookie", store), cookie_name, key }
    }

    /// The address that lets a browser in.
    pub fn address(&self, socket: SocketAddr) -> String {
        format!("http://{socket}/?{TOKEN}{}", self.token)
    }

    /// Writes a private page that leads to that address, to start a browser with.
    ///
    /// The address itself must not be the browser's argument, because every user can list the arguments of a process.
    pub fn write_launcher(&self, socket: SocketAddr) -> io::Result<PathBuf> {
        let page = Onward { address: &self.address(socket) };
        self.key.write_beside(&format!("{}.html", self.cookie_name), &page.to_string())
    }

    pub(crate) fn has_cookie(&self, headers: &HeaderMap) -> bool {
        // The cookies of other programs on this host come along, and need not be text.
        let cookies = headers.get_all(COOKIE).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let values =
            cookies.filter_map(|it| it.trim_ascii().strip_prefix(self.cookie_name.as_bytes())?.strip_prefix(b"="));
        values.filter_map(|value| Hash::from_hex(value).ok()).any(|value| value == self.cookie)
    }

    /// For an address with the right token: the cookie, and the way to the same address without the token.
    pub(crate) fn admit(&self, uri: &Uri, is_from_here: bool) -> Option<Response> {
        let (tokens, others): (Vec<_>, Vec<_>) = uri.query()?.split('&').partition(|pair| pair.starts_with(TOKEN));
        Hash::from_hex(tokens.first()?.strip_prefix(TOKEN)?).ok().filter(|token| *token == self.token)?;
        // A path that starts with two slashes would name another host.
        let path = uri.path().trim_start_matches(['/', '\\']);
        let address = if others.is_empty() { format!("/{path}") } else { format!("/{path}?{}", others.join("&")) };
        let cookie = [(SET_COOKIE, format!("{}={}; Path=/; HttpOnly; SameSite=Strict", self.cookie_name, self.cookie))];
        // A redirect would still count as the other site's request, and go without the cookie.
        Some(if is_from_here {
            (cookie, Redirect::to(&address)).into_response()
        } else {
            (cookie, Html(Onward { address: &address }.to_string())).into_response()
        })
    }
}

impl std::fmt::Debug for Access {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Access").field("cookie_name", &self.cookie_name).finish_non_exhaustive()
    }
}
