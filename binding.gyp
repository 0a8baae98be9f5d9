{
  'targets': [{
    'target_name': 'green_threads',
    'sources': ['<!@(node scripts/list-sources.js)'],
    'include_dirs': ['src', '<!(node -p "require(\'node-addon-api\').include_dir")'],
    'defines': ['_GNU_SOURCE', 'NAPI_VERSION=9', 'NAPI_DISABLE_CPP_EXCEPTIONS'],
    'cflags': ['-fvisibility=hidden'],
    'cflags_c': ['-std=c11'],
    # Our threads outlive any Worker that loaded the addon, so it must stay mapped.
    'ldflags': ['-Wl,-z,nodelete'],
    'xcode_settings': {
      'GCC_C_LANGUAGE_STANDARD': 'c11',
      'GCC_SYMBOLS_PRIVATE_EXTERN': 'YES',
    },
  }],
}
