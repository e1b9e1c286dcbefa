variable "project" {
  description = "The id of the Google Cloud project."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$", var.project))
    error_message = "Set project to the project's id, such as \"acme-metrics\", not its name or number."
  }
}

variable "region" {
  description = "The region of the functions, the jobs and a new Bigtable instance."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "Set region to a region, such as \"us-central1\", not a zone."
  }
}

variable "build_dir" {
  description = "The folder that `bigtally build` wrote. Default: `.bigtally` in the working folder, or else the build that holds or stands beside this module."
  type        = string
  default     = null
}

variable "prefix" {
  description = "Starts the name of everything but the instance, so that deployments can share a project and an instance."
  type        = string
  default     = "bigtally"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,18}[a-z0-9]$", var.prefix)) && !can(regex("^goog|google", var.prefix))
    error_message = "Set prefix to 2 to 20 lower-case letters, digits and hyphens, starting with a letter. Google reserves \"goog\"."
  }
}

variable "labels" {
  description = "Labels for every resource that takes them."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "enable_apis" {
  description = "Whether to enable the Google APIs that bigtally uses. They stay enabled after a destroy."
  type        = bool
  default     = true
  nullable    = false
}

variable "deletion_protection" {
  description = "Whether the instance, tables, views and subscriptions refuse to be deleted. Turn it off in an apply of its own."
  type        = bool
  default     = true
  nullable    = false
}

# Bigtable

variable "instance" {
  description = "The autoscaling Bigtable instance to create. `zone` defaults to the region's zone b. Changing `name` or `zone` would replace it."
  type = object({
    name       = optional(string, "bigtally")
    zone       = optional(string)
    min_nodes  = optional(number, 1)
    max_nodes  = optional(number, 5)
    cpu_target = optional(number, 60)
  })
  default  = {}
  nullable = false

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{4,25}[a-z0-9]$", var.instance.name))
    error_message = "Set instance.name to 6 to 27 lower-case letters, digits and hyphens, starting with a letter."
  }
  validation {
    condition     = startswith(coalesce(var.instance.zone, "${var.region}-b"), "${var.region}-")
    error_message = "Set instance.zone to a zone of the region: every batch makes several calls to Bigtable in turn."
  }
  validation {
    condition     = 1 <= var.instance.min_nodes && var.instance.min_nodes <= var.instance.max_nodes && var.instance.max_nodes <= 10 * var.instance.min_nodes
    error_message = "Set instance.min_nodes to 1 or more, and max_nodes to between one and ten times that, as Bigtable requires."
  }
  validation {
    condition     = 10 <= var.instance.cpu_target && var.instance.cpu_target <= 80
    error_message = "Set instance.cpu_target to a percentage from 10 to 80, as Bigtable requires."
  }
}

variable "existing_instance" {
  description = "A Bigtable instance in this project to use instead of creating one, and the one cluster that serves all of bigtally's calls."
  type        = object({ name = string, cluster_id = string })
  default     = null

  validation {
    condition     = var.existing_instance == null ? true : !strcontains("${var.existing_instance.name}${var.existing_instance.cluster_id}", "/")
    error_message = "Set existing_instance.name and cluster_id to short ids, not to paths."
  }
}

# Pub/Sub

variable "existing_events_topic" {
  description = "A topic to subscribe to instead of creating one. `id` is projects/PROJECT/topics/NAME, in any project."
  type        = object({ id = string })
  default     = null

  validation {
    condition     = var.existing_events_topic == null || can(regex("^projects/[^/]+/topics/[^/]+$", var.existing_events_topic.id))
    error_message = "Set existing_events_topic.id to the topic's whole name: projects/PROJECT/topics/NAME."
  }
}

variable "subscription" {
  description = "How long an event waits for ingest, how often it is tried, how long it then waits as a dead letter, and a Pub/Sub filter on attributes."
  type = object({
    retention_days             = optional(number, 7)
    max_delivery_attempts      = optional(number, 100)
    dead_letter_retention_days = optional(number, 14)
    filter                     = optional(string)
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for days in [var.subscription.retention_days, var.subscription.dead_letter_retention_days] : contains(range(1, 32), days)])
    error_message = "Set subscription.retention_days and dead_letter_retention_days to whole days from 1 to 31."
  }
  validation {
    condition     = contains(range(5, 101), var.subscription.max_delivery_attempts)
    error_message = "Set subscription.max_delivery_attempts between 5 and 100, the range that Pub/Sub accepts."
  }
  validation {
    condition     = local.build.delivery != "exactly-once" || local.build.keepEventsDays > var.subscription.retention_days + var.subscription.dead_letter_retention_days
    error_message = "An event could come back after its id is forgotten, and count twice. Raise keep.events in the metrics file (now ${local.build.keepEventsDays}d) above subscription.retention_days + dead_letter_retention_days (now ${var.subscription.retention_days} + ${var.subscription.dead_letter_retention_days}), or lower those."
  }
}

# Functions and jobs

variable "functions" {
  description = "Overrides for `ingest`, `query`, `limit` and `jobs`. functions.tf has the defaults."
  type = map(object({
    min_instances = optional(number)
    max_instances = optional(number)
    concurrency   = optional(number)
    memory        = optional(string)
    ingress       = optional(string)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = length(setsubtract(keys(var.functions), ["ingest", "query", "limit", "jobs"])) == 0
    error_message = "The keys of functions are ingest, query, limit and jobs."
  }
  validation {
    condition     = alltrue([for settings in values(var.functions) : contains(range(1, 1001), coalesce(settings.concurrency, 1))])
    error_message = "Set a function's concurrency between 1 and 1000, the range that Cloud Run accepts."
  }
  validation {
    condition     = alltrue([for settings in values(var.functions) : contains(["512Mi", "1Gi", "2Gi", "4Gi"], coalesce(settings.memory, "1Gi"))])
    error_message = "Set a function's memory to 512Mi, 1Gi, 2Gi or 4Gi, the sizes that go with one CPU."
  }
  validation {
    condition     = alltrue([for settings in values(var.functions) : contains(["ALLOW_ALL", "ALLOW_INTERNAL_ONLY", "ALLOW_INTERNAL_AND_GCLB"], coalesce(settings.ingress, "ALLOW_ALL"))])
    error_message = "Set a function's ingress to ALLOW_ALL, ALLOW_INTERNAL_ONLY or ALLOW_INTERNAL_AND_GCLB. IAM applies with each."
  }
}

variable "scheduler_region" {
  description = "The region of the Cloud Scheduler jobs, if `region` does not offer that service."
  type        = string
  default     = null
}

# People

variable "access" {
  description = "Who may do what, as IAM members such as \"group:data@example.com\". Operators run backfill, verify and rejects, so they can read raw events."
  type = object({
    publishers         = optional(set(string), [])
    readers            = optional(set(string), [])
    limit_checkers     = optional(set(string), [])
    notice_subscribers = optional(set(string), [])
    operators          = optional(set(string), [])
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for member in setunion(values(var.access)...) : can(regex("^(user|group|serviceAccount|domain|principal|principalSet):.", member))])
    error_message = "Start each member of access with user:, group:, serviceAccount:, domain:, principal: or principalSet:. Nothing may be public."
  }
}

variable "alerts" {
  description = "Where alerts go (ids of notification channels), which to leave out, and the backlog age that raises one."
  type = object({
    notification_channels = optional(list(string), [])
    disabled              = optional(set(string), [])
    backlog_minutes       = optional(number, 10)
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.alerts.backlog_minutes >= 1
    error_message = "Set alerts.backlog_minutes to 1 or more."
  }
}
