#pragma once

#include "jobs/workshop.h"
#include "protocol/message.h"

namespace overpaint {

/// Whether the job leaves the workshop alone, and so may run beside one that uses it.
bool is_library_job(const Message& job);

/// Does the job that a message asks for, and gives the message that ends it.
Message perform(const Message& job, Workshop& workshop, Observer& observer);

}  // namespace overpaint
