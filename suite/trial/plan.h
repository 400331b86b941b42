/* What the controller settles before anything is started. */
#pragma once

#include "report/model/model.h"
#include "suite/trial/agent.h"
#include "suite/trial/trial.h"

/* A parity and a size of object. */
struct trial_case {
    struct trial_run *record; /* with no figures yet */
    uint64_t objects;         /* the most that each generator may write */
};

struct trial_plan {
    struct job *servers, *generators; /* which may be the same */
    struct options options;           /* with the keys and the endpoints, which no result gets */
    struct model model;               /* only its pools, whose sets are the same in every case */
    size_t sets;
    struct texts hosts;     /* the address that each server listens on */
    struct texts addresses; /* the same as HOST:PORT */
    struct LIST_OF(struct trial_case) cases;
};

/* The probe's `check`. It leaves the plan in the job's trial_setup. */
int trial_plan_make(struct job *job, struct error *err);

/* A step with the same request for every host that is still there. */
struct step trial_step(const struct job *job, struct trial_request request, const char *label);

/* Gives a START request every host's `volumes`, in the order and the form that MinIO needs. */
void trial_name_volumes(const struct trial_plan *plan, const struct texts *volumes,
                        struct trial_request *request);
