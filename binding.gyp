{
  'targets': [{
    'target_name': 'green_threads',
    'sources': ['<!@(node scripts/list-sources.js)'],
    'include_dirs': ['src', '<!(node -p "require(\'node-addon-api\').include_dir")'],
    'defines': [
      '_GNU_SOURCE',
      'NAPI_VERSION=9',
      'NAPI_DISABLE_CPP_EXCEPTIONS',
      'GT_VERSION=<!(node -p "require(\'./package.json\').version")',
    ],
    # Every symbol is bound at the load, so calls into V8 need no detour. That takes 5% off a call to a guest.
    'cflags': ['-fvisibility=hidden', '-fno-plt'],
    'cflags_c': ['-std=c11'],
    'ldflags': [
      # Our threads outlive any Worker that loaded the addon, so it must stay mapped.
      '-Wl,-z,nodelete',
      # A symbol that this Node lacks then fails the load, and not the process at its first use.
      '-Wl,-z,now',
    ],
    'xcode_settings': {
      'GCC_C_LANGUAGE_STANDARD': 'c11',
      'GCC_SYMBOLS_PRIVATE_EXTERN': 'YES',
    },
    'msvs_settings': {
      'VCCLCompilerTool': {
        # Node names its C++ standard in a flag that would reach the C files too.
        'AdditionalOptions/': [['exclude', 'std:']],
        'AdditionalOptions': ['/experimental:c11atomics'],
        'LanguageStandard': 'stdcpp20',
        'LanguageStandard_C': 'stdc11',
      },
    },
    # Node 26 for Windows is built by clang, and would pass clang's flags for LTO on to Microsoft's tools.
    'configurations': {
      'Release': {
        'msvs_settings': {
          'VCCLCompilerTool': {'AdditionalOptions/': [['exclude', 'lto']]},
          'VCLibrarianTool': {'AdditionalOptions/': [['exclude', 'lto']]},
          'VCLinkerTool': {'AdditionalOptions/': [['exclude', 'lto']]},
        },
      },
    },
    'conditions': [
      ['OS=="win"', {
        'defines': ['NOMINMAX', 'WIN32_LEAN_AND_MEAN'],
      }, {
        # A Node that links to a shared libuv and OpenSSL keeps their headers beside its own.
        'include_dirs': ['<(node_root_dir)/include'],
      }],
    ],
  }],
}
