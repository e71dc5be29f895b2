//! Where each provider configuration points, and which of them an instance may use.

use rustc_hash::FxHashMap;

use super::{Level, Moment, Place, Source, evidence};
use crate::analysis::keys;
use crate::catalog::{self, ProviderRow, Scope};
use crate::model::{Action, Instance, InstanceId, Model, ProviderConfig};
use crate::value::{Text, Value};

/// This many objects of each provider configuration are asked where they are.
const SAMPLE: usize = 256;
/// What Terraform reads itself in a provider block.
const META_ARGUMENTS: [&str; 3] = ["alias", "version", "for_each"];

#[derive(Default)]
pub struct Configurations {
    /// For each of the model's provider configurations, one place for each level.
    places: Vec<[Place; 3]>,
    /// A name without its key stands for every instance of a `for_each`.
    by_name: FxHashMap<Text, Vec<usize>>,
    by_provider: FxHashMap<Text, Vec<usize>>,
    /// The providers that have more than one configuration.
    several: Vec<Text>,
    /// For each of those, the first configuration of each account, by the account's key.
    accounts: FxHashMap<Text, FxHashMap<Value, usize>>,
}

/// The provider configurations that one instance may use.
pub struct Candidates<'c> {
    places: Vec<&'c [Place; 3]>,
    /// The instance of a provider's `for_each` that it names, where the provider block's keys are not known.
    keyed_name: Option<Text>,
}

impl Configurations {
    pub fn new(model: &Model) -> Configurations {
        let mut all = Configurations::default();
        for (index, config) in model.providers.iter().enumerate() {
            let provider = catalog::provider_of(config.local_name());
            all.places.push(Level::ALL.map(|level| configured_place(config, catalog::provider_row(provider), level)));
            all.by_provider.entry(provider.into()).or_default().push(index);
            all.by_name.entry(config.name.clone()).or_default().push(index);
            if let Some((name, _)) = config.name.split_once('[') {
                all.by_name.entry(name.into()).or_default().push(index);
            }
        }
        all.add_renamed_providers(model);
        for (provider, configs) in &all.by_provider {
            if configs.len() > 1 || configs.iter().any(|&index| model.providers[index].is_repeated) {
                all.several.push(provider.clone());
            }
        }
        if !all.several.is_empty() {
            all.learn_from_objects(model);
        }
        for provider in &all.several {
            let accounts = all.accounts.entry(provider.clone()).or_default();
            for &index in all.by_provider.get(provider).into_iter().flatten() {
                accounts.entry(all.places[index][Level::Account as usize].key()).or_insert(index);
            }
        }
        all
    }

    pub fn has_several(&self, resource_type: &str) -> bool {
        let provider = catalog::provider_of(resource_type);
        self.several.iter().any(|several| several == provider)
    }

    pub fn may_have_several_accounts(&self, resource_type: &str) -> bool {
        let Some(accounts) = self.accounts.get(catalog::provider_of(resource_type)) else { return false };
        accounts.len() > 1 || !accounts.keys().all(Value::identifies)
    }

    pub fn first_with_account(&self, resource_type: &str, key: &Value) -> Option<usize> {
        let accounts = self.accounts.get(catalog::provider_of(resource_type))?;
        if key.identifies() { accounts.get(key).copied() } else { None }
    }

    /// The configuration that an instance names, or else all those of its provider, by their places in the model.
    pub fn possible(&self, instance: &Instance) -> &[usize] {
        let block_name = instance.provider.split('[').next().unwrap_or_default();
        let named = self.by_name.get(&instance.provider).or_else(|| self.by_name.get(block_name));
        let indexes = named.or_else(|| self.by_provider.get(catalog::provider_of(instance.resource_type())));
        indexes.map_or(&[], Vec::as_slice)
    }

    /// `own` is what the object says about itself, which rules out the configurations that point elsewhere.
    pub fn candidates(&self, instance: &Instance, own: &[Option<Text>; 3]) -> Candidates<'_> {
        let keyed_name = instance.provider.contains('[').then(|| instance.provider.clone());
        let mut places: Vec<&[Place; 3]> = self.possible(instance).iter().map(|&index| &self.places[index]).collect();

        // A resource can override its region and its project, so only an account that it cannot choose rules any out.
        if let Some(account) = &own[Level::Account as usize]
            && !evidence::takes_project(instance.resource_type())
        {
            places.retain(|place| place[Level::Account as usize].name.as_ref().is_none_or(|name| name == account));
        }
        Candidates { places, keyed_name }
    }

    /// `required_providers` can give a provider any local name, so the types that use a configuration count too.
    fn add_renamed_providers(&mut self, model: &Model) {
        for (id, instance) in model.instances() {
            if model.first_of_block(id) != id {
                continue;
            }
            let provider = catalog::provider_of(instance.resource_type());
            for &index in self.by_name.get(&instance.provider).into_iter().flatten() {
                if catalog::provider_of(model.providers[index].local_name()) != provider {
                    self.by_provider.entry(provider.into()).or_default().push(index);
                }
            }
        }
        for configs in self.by_provider.values_mut() {
            configs.sort_unstable();
            configs.dedup();
        }
    }

    /// Names the places that the arguments leave open, where all the objects that are there agree.
    fn learn_from_objects(&mut self, model: &Model) {
        let mut asked = vec![0; self.places.len()];
        let mut learned: FxHashMap<(&str, Level, Source), Option<Text>> = FxHashMap::default();
        for (id, instance) in model.instances() {
            let Some(&[index]) = self.by_name.get(&instance.provider).map(Vec::as_slice) else { continue };
            let stays = instance.planned.is_some() && matches!(instance.action(), Action::NoOp | Action::Update);
            let exists = stays || instance.action().destroys();
            if !exists || asked[index] >= SAMPLE || !self.has_several(instance.resource_type()) {
                continue;
            }
            asked[index] += 1;
            for level in Level::ALL {
                let Some(source) = &self.places[index][level as usize].source else { continue };
                // An object may be replaced or deleted just because its provider now points at another region.
                if !stays && (level != Level::Account || evidence::takes_project(instance.resource_type())) {
                    continue;
                }
                let Some(name) = inherited_name(model, id, level) else { continue };
                let provider = catalog::provider_of(model.providers[index].local_name());
                let agreed = learned.entry((provider, level, source.clone())).or_insert_with(|| Some(name.clone()));
                if agreed.as_ref() != Some(&name) {
                    *agreed = None;
                }
            }
        }
        for (config, places) in model.providers.iter().zip(&mut self.places) {
            for (level, place) in Level::ALL.into_iter().zip(places) {
                if let (None, Some(source)) = (&place.name, &place.source) {
                    let key = (catalog::provider_of(config.local_name()), level, source.clone());
                    place.name = learned.get(&key).cloned().flatten();
                }
            }
        }
    }
}

impl Candidates<'_> {
    /// What all the candidates agree on.
    pub fn place(&self, level: Level) -> Place {
        let mut places = self.places.iter().map(|places| &places[level as usize]);
        let mut agreed = places.next().cloned().unwrap_or_default();
        for place in places {
            if place.name != agreed.name {
                agreed.name = None;
            }
            if place.source != agreed.source {
                agreed.source = None;
            }
        }
        if agreed.source.is_none() {
            agreed.source = self.keyed_name.clone().map(Source::Configuration);
        }
        agreed
    }
}

/// The account, region or zone that an existing object has from its provider configuration.
fn inherited_name(model: &Model, id: InstanceId, level: Level) -> Option<Text> {
    let instance = &model[id];
    let scope = catalog::scope(instance.resource_type());
    let is_inherited = match level {
        Level::Account => scope != Scope::Anywhere,
        Level::Region | Level::Zone => scope == Scope::Region && instance.address.is_managed(),
    };
    if !is_inherited || evidence::written(model, id, level).is_some() {
        return None;
    }
    evidence::own_name(model, id, Moment::BeforeApply, level)
}

/// Where a provider block's own arguments point.
fn configured_place(config: &ProviderConfig, row: Option<&ProviderRow>, level: Level) -> Place {
    let argument = [level.argument()];
    let paths = match level {
        Level::Account => row.map_or(&[][..], |row| &row.settings),
        Level::Region | Level::Zone => &argument,
    };
    let settings = paths.iter().map(|path| keys::values_at(&config.arguments, path)).find(|found| !found.is_empty());
    if let Some([setting]) = settings.as_deref()
        && setting.identifies()
    {
        let name = match level {
            Level::Account => setting.as_str().and_then(evidence::account_in),
            Level::Region | Level::Zone => setting.as_str().map(Text::from),
        };
        let setting = name.clone().map_or_else(|| setting.clone(), Value::String);
        return Place::new(name, Some(Source::Setting(setting)));
    }

    let arguments = deciding_arguments(config, row, level);
    let source = if config.shows_every_argument && arguments.identifies() {
        Some(Source::Arguments(arguments))
    } else if config.is_repeated {
        None
    } else {
        Some(Source::Configuration(config.name.clone()))
    };
    Place::new(None, source)
}

/// The arguments that can bear on a level. A profile, for one, can set the region as well as the account.
fn deciding_arguments(config: &ProviderConfig, row: Option<&ProviderRow>, level: Level) -> Value {
    let Some(arguments) = config.arguments.as_map() else { return Value::opaque() };
    let mut deciding = Vec::new();
    for (name, value) in arguments.iter() {
        // Only for a provider in the catalog is it known that its regions share their accounts.
        let is_narrower = level == Level::Account && ["region", "zone"].contains(&name.as_str());
        let is_neutral = row.is_some_and(|row| is_narrower || row.is_neutral(name));
        if !is_neutral && !value.is_null() && !META_ARGUMENTS.contains(&name.as_str()) {
            deciding.push((name.clone(), value.clone()));
        }
    }
    Value::map(deciding)
}
