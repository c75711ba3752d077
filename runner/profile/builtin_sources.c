#include "profile/builtin_sources.h"

// clang-format off
const struct profile_source builtin_sources[] = {
    {"native", (const char[]){
        #embed "../profiles/native.yaml" suffix(, '\0')
    }},
    {"python", (const char[]){
        #embed "../profiles/python.yaml" suffix(, '\0')
    }},
    {"java", (const char[]){
        #embed "../profiles/java.yaml" suffix(, '\0')
    }},
    {"node", (const char[]){
        #embed "../profiles/node.yaml" suffix(, '\0')
    }},
    {"go", (const char[]){
        #embed "../profiles/go.yaml" suffix(, '\0')
    }},
    {"compile", (const char[]){
        #embed "../profiles/compile.yaml" suffix(, '\0')
    }},
    {"shell", (const char[]){
        #embed "../profiles/shell.yaml" suffix(, '\0')
    }},
    {"native-readonly", (const char[]){
        #embed "../profiles/native-readonly.yaml" suffix(, '\0')
    }},
    {"python-readonly", (const char[]){
        #embed "../profiles/python-readonly.yaml" suffix(, '\0')
    }},
    {"service", (const char[]){
        #embed "../profiles/service.yaml" suffix(, '\0')
    }},
    {"service-debug", (const char[]){
        #embed "../profiles/service-debug.yaml" suffix(, '\0')
    }},
    {},
};
// clang-format on
