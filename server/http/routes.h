// What each path and method does, and who may ask for it.
#pragma once

#include "server/http/exchange.h"

// Takes the request's target as it was sent, before routes_find gets it decoded.
void routes_screen_target(Exchange *exchange, const char *target);
// From the headers alone, finds the exchange's route or refuses the request.
void routes_find(Exchange *exchange, const char *method, const char *target);
// Once the body has arrived, sends the answer. For a job it may instead suspend the connection, and
// resume it when the job has its answer.
enum MHD_Result routes_serve(Exchange *exchange);
