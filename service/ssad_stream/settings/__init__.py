"""Every setting, declared once. The command line makes its flags, variables and TOML keys from these."""
