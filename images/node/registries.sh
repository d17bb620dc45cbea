npm config get registry
yarn --silent config get registry
# Lock files name the default registry even where a mirror is set.
env -u npm_config_registry npm config get registry
