#include "buffer/spool/identity.h"
