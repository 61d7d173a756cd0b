// What each path and method does, and who may ask for it.
#pragma once

#include "server/http/exchange.h"

// From the headers alone, finds the exchange's route or refuses the request.
void routes_find(Exchange *exchange, const char *method, const char *path);
// Once the body has arrived, sends the answer. For a job it may instead suspend the connection, and
// resume it when the job has its answer.
enum MHD_Result routes_serve(Exchange *exchange);
