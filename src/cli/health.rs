//! `isadex health`, for images that have no curl.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::WrongCall;
use super::serve::Listen;

const TIMEOUT: Duration = Duration::from_secs(4);

pub(super) fn run(Listen { address }: Listen) -> Result<ExitCode> {
    let wrong = |_| WrongCall(format!("--listen takes an address such as 127.0.0.1:8080, not {address}"));
    let mut outcome = Ok(String::new());
    for socket in address.to_socket_addrs().map_err(wrong)? {
        outcome = ask(socket);
        if outcome.is_ok() {
            break;
        }
    }
    let health = outcome.with_context(|| format!("no healthy isadex answers at {address}"))?;
    super::output::print(|out| writeln!(out, "{health}"))?;
    Ok(ExitCode::SUCCESS)
}

fn ask(mut socket: SocketAddr) -> Result<String> {
    if socket.ip().is_unspecified() {
        socket.set_ip(if socket.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let (mut connection, mut reply) = (TcpStream::connect_timeout(&socket, TIMEOUT)?, String::new());
    connection.set_read_timeout(Some(TIMEOUT))?;
    connection.write_all(b"GET /healthz HTTP/1.0\r\n\r\n")?;
    connection.take(1 << 16).read_to_string(&mut reply).context("the reply did not come")?;
    let Some((head, body)) = reply.split_once("\r\n\r\n") else { bail!("the reply is not HTTP") };
    let status = head.split(' ').nth(1).unwrap_or_default();
    ensure!(status == "200", "/healthz has the status {status:.3}");
    Ok(body.to_owned())
}
