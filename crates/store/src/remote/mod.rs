//! Stores on other machines. Nothing here runs, and no thread starts, until one of them is used.

mod address;
#[cfg(feature = "cloud")]
mod cloud;
#[cfg(feature = "hdfs")]
mod hdfs;
#[cfg(any(feature = "cloud", feature = "hdfs"))]
mod network;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use address::Address;
pub use address::Service;

use super::backend::Store;
use super::locked;
use crate::diagnostic::{Error, Result};
use crate::job::Security;

/// The store that a URL is in, and its path there. It connects when it is first asked something,
/// and the connection then serves the whole process.
pub fn open(scheme: &str, rest: &str, security: &Security) -> Result<(Arc<dyn Store>, String)> {
    static STORES: Mutex<BTreeMap<String, Arc<dyn Store>>> = Mutex::new(BTreeMap::new());
    let (address, path) = Address::parse(scheme, rest)?;
    let key = format!("{} {security:?}", address.url(""));
    let mut stores = locked(&STORES);
    if !stores.contains_key(&key) {
        stores.insert(key.clone(), build(address, security)?);
    }
    Ok((Arc::clone(&stores[&key]), path))
}

#[allow(unreachable_patterns, unused_variables, reason = "which arms there are depends on the features")]
fn build(address: Address, security: &Security) -> Result<Arc<dyn Store>> {
    match address.service {
        #[cfg(feature = "cloud")]
        Service::S3 | Service::Azure => Ok(Arc::new(cloud::Cloud::new(address, security)?)),
        #[cfg(feature = "hdfs")]
        Service::Hdfs => Ok(Arc::new(hdfs::Hdfs::new(address, security)?)),
        service => {
            let feature = if service == Service::Hdfs { "hdfs" } else { "cloud" };
            Err(Error::invalid(format!("this build of sheetwave cannot reach {}", address.url("")))
                .hint(format!("build it with the Cargo feature \"{feature}\"")))
        }
    }
}
