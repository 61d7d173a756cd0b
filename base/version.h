// The release that every program reports.
#pragma once

#define BAGL_VERSION "0.1.0"
