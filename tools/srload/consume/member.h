/*
 * Runs one membership of the consumer group, from opening the sinks to leaving the group. It owns
 * the consumer, a loader for each topic, and the watchdog.
 */
#ifndef CONSUME_MEMBER_H
#define CONSUME_MEMBER_H

#include "consume/topic_loader.h"

/*
 * Runs until a signal, the end of the topics under --until-end, an error, or START_OVER.
 * The first membership of a run fails where Kafka cannot be reached; later ones wait for it.
 * Each route has a history.
 */
exit_code member_run(const plan *consume_plan, bool is_first, topic_history *histories);

#endif
