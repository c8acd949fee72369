# The default policy, for a general assistant and a shop.

profile_schema:
  basic:
    name:
      label: {en: Name, zh: 称呼}
      description: The user's name, or what they want to be called
      template: {en: "Goes by {value}", zh: "称呼是{value}"}
      negative_template: {en: "Does not go by {value}", zh: "不要称呼为{value}"}
      values: single
      half_life: never
      per_scene: false
    gender:
      label: {en: Gender, zh: 性别}
      description: The user's gender, when they say it
      template: {en: "Gender: {value}", zh: "性别：{value}"}
      values: single
      allowed_sources: [confirmed, stated, event]
      half_life: never
      per_scene: false
    age_band:
      label: {en: Age, zh: 年龄}
      description: How old the user is
      template: {en: "Is aged {value}", zh: "年龄在{value}岁"}
      values: single
      type: enum
      enum: [0-17, 18-24, 25-34, 35-44, 45-54, 55-64, 65+]
      half_life: never
      per_scene: false
    minor:
      label: {en: Under 18, zh: 未成年}
      description: That the user is a child or under 18
      values: single
      high_impact: true
      hard_limit: true
      half_life: never
      per_scene: false
    birthday:
      label: {en: Birthday, zh: 生日}
      description: The user's birthday or star sign
      max_items: 2
      half_life: never
      per_scene: false
    home:
      label: {en: Home, zh: 居住地}
      description: Where the user lives now
      template: {en: "Lives in {value}", zh: "住在{value}"}
      negative_template: {en: "Does not live in {value}", zh: "不住在{value}"}
      values: single
      half_life: never
      per_scene: false
    hometown:
      label: {en: Hometown, zh: 家乡}
      description: Where the user comes from, or their nationality
      template: {en: "Is from {value}", zh: "来自{value}"}
      negative_template: {en: "Is not from {value}", zh: "不是来自{value}"}
      max_items: 3
      half_life: never
      per_scene: false
    occupation:
      label: {en: Occupation, zh: 职业}
      description: The user's job or trade
      template: {en: "Occupation: {value}", zh: "职业是{value}"}
      negative_template: {en: "Does not work as {value}", zh: "不从事{value}"}
      values: single
      half_life: never
      per_scene: false
    employer:
      label: {en: Employer, zh: 工作单位}
      description: Where the user works
      template: {en: "Works at {value}", zh: "在{value}工作"}
      negative_template: {en: "Does not work at {value}", zh: "不在{value}工作"}
      values: single
      half_life: never
      per_scene: false
    education:
      label: {en: Education, zh: 教育}
      description: The user's school, subject or degree
      half_life: never
      per_scene: false
    relationship:
      label: {en: Relationship, zh: 感情状况}
      description: Whether the user is single, dating, married, divorced or widowed
      values: single
      half_life: never
      per_scene: false
    family:
      label: {en: Family, zh: 家人}
      description: The user's partner, children and other relatives
      template: {en: "Family: {value}", zh: "家人：{value}"}
      negative_template: {en: "Does not have {value}", zh: "没有{value}"}
      half_life: never
      per_scene: false
    pets:
      label: {en: Pets, zh: 宠物}
      description: Animals that the user keeps
      template: {en: "Has a pet: {value}", zh: "养了{value}"}
      negative_template: {en: "Does not have {value}", zh: "没有养{value}"}
      half_life: never
      per_scene: false
    languages:
      label: {en: Languages, zh: 语言}
      description: Languages that the user speaks
      template: {en: "Speaks {value}", zh: "会说{value}"}
      negative_template: {en: "Does not speak {value}", zh: "不会说{value}"}
      half_life: never
      per_scene: false
    possessions:
      label: {en: Possessions, zh: 拥有的物品}
      description: The user's car, house, phone, appliances and instruments
      template: {en: "Has {value}", zh: "有{value}"}
      negative_template: {en: "Does not have {value}", zh: "没有{value}"}
      half_life: never
      per_scene: false
    health:
      label: {en: Health, zh: 健康}
      description: The user's conditions, medicines and disabilities
      sensitivity: health
      half_life: never
      per_scene: false
    allergy:
      label: {en: Allergies, zh: 过敏}
      description: What the user is allergic or intolerant to
      template: {en: "Is not allergic to {value}", zh: "对{value}不过敏"}
      negative_template: {en: "Is allergic or intolerant to {value}", zh: "对{value}过敏或不耐受"}
      hard_limit: true
      sensitivity: health
      half_life: never
      per_scene: false
    delivery_address:
      label: {en: Delivery address, zh: 收货地址}
      description: Where the user's orders are delivered
      template: {en: "Has deliveries sent to {value}", zh: "收货地址是{value}"}
      values: single
      high_impact: true
      half_life: never
      per_scene: false
    tier:
      label: {en: Membership tier, zh: 会员等级}
      description: The user's membership level with this business
      template: {en: "Has the {value} membership tier", zh: "会员等级为{value}"}
      values: single
      type: enum
      enum: [low, medium, high]
      enum_labels:
        low: {en: basic, zh: 普通}
        medium: {en: middle, zh: 中级}
        high: {en: top, zh: 高级}
      ruled_by_events: true
      allowed_sources: [event]
      about_account: true
      half_life: never
      per_scene: false
    note:
      label: {en: Notes, zh: 备注}
      description: Any other lasting fact about the user
      template: {en: "{value}", zh: "{value}"}
      negative_template: {en: "Not so: {value}", zh: "并非：{value}"}
      half_life: never
      per_scene: false
  preference:
    avoid:
      label: {en: Must avoid, zh: 必须避免}
      description: What the user must never be offered, whatever the reason
      template: {en: "Need not avoid {value}", zh: "无需避开{value}"}
      negative_template: {en: "Avoids {value}", zh: "必须避免{value}"}
      # Avoiding a thing needlessly costs little; offering an allergen can cost much.
      confidence_threshold: 0.6
      half_life: never
      hard_limit: true
      per_scene: false
    diet:
      label: {en: Diet, zh: 饮食方式}
      description: A diet that the user keeps, such as vegan, keto or low salt
      template: {en: "Diet: {value}", zh: "饮食方式：{value}"}
      negative_template: {en: "Does not follow this diet: {value}", zh: "不采用这种饮食方式：{value}"}
      half_life: never
      hard_limit: true
      per_scene: false
    food:
      label: {en: Food and drink, zh: 口味}
      description: Foods, drinks and cuisines that the user likes, dislikes or does not eat
      template: {en: "Likes {value}", zh: "喜欢{value}"}
      negative_template: {en: "Does not like {value}", zh: "不喜欢{value}"}
    media:
      label: {en: "Films, music and books", zh: 影音书籍}
      description: Films, music, books, shows and games that the user likes or dislikes
      template: {en: "Likes {value}", zh: "喜欢{value}"}
      negative_template: {en: "Does not like {value}", zh: "不喜欢{value}"}
    hobby:
      label: {en: Hobbies, zh: 爱好}
      description: The user's pastimes and sports
      template: {en: "Enjoys {value}", zh: "喜欢{value}"}
      negative_template: {en: "Does not enjoy {value}", zh: "不喜欢{value}"}
    likes:
      label: {en: Likes and dislikes, zh: 喜好}
      description: Any other taste of the user's, such as colours, places and styles
      template: {en: "Likes {value}", zh: "喜欢{value}"}
      negative_template: {en: "Does not like {value}", zh: "不喜欢{value}"}
    size:
      label: {en: Sizes, zh: 尺码}
      description: The user's clothing and shoe sizes
      template: {en: "Wears size {value}", zh: "穿{value}码"}
      negative_template: {en: "Does not wear size {value}", zh: "不穿{value}码"}
      max_items: 8
    brand:
      label: {en: Brands, zh: 品牌}
      description: Brands and shops that the user prefers or avoids
      template: {en: "Likes the brand {value}", zh: "喜欢{value}这个品牌"}
      negative_template: {en: "Avoids the brand {value}", zh: "不喜欢{value}这个品牌"}
      max_items: 30
    category:
      label: {en: Shopping interests, zh: 购物兴趣}
      description: Kinds of product that the user shops for
      template: {en: "Shops for {value}", zh: "常看{value}类商品"}
      negative_template: {en: "Does not shop for {value}", zh: "不买{value}类商品"}
      max_items: 30
    tool:
      label: {en: Tools, zh: 工具}
      description: Software, programming languages and gear that the user works with
      template: {en: "Uses {value}", zh: "使用{value}"}
      negative_template: {en: "Does not use {value}", zh: "不使用{value}"}
    habit:
      label: {en: Habits, zh: 习惯}
      description: The user's routines
      template: {en: "Habit: {value}", zh: "习惯：{value}"}
      negative_template: {en: "Does not {value}", zh: "不{value}"}
    reply_style:
      label: {en: Reply style, zh: 回复风格}
      description: How the user always wants replies to be written
      template: {en: "Wants replies like this: {value}", zh: "希望回复：{value}"}
      negative_template: {en: "Does not want this in replies: {value}", zh: "回复中不要：{value}"}
      half_life: never
      hard_limit: true
      max_items: 10
      allowed_sources: [confirmed, stated, agent]
    instruction:
      label: {en: Standing instructions, zh: 长期要求}
      description: A standing order from the user to the assistant
      template: {en: "Always: {value}", zh: "始终：{value}"}
      negative_template: {en: "Never: {value}", zh: "不要：{value}"}
      half_life: never
      hard_limit: true
      max_items: 20
      allowed_sources: [confirmed, stated, agent]
    opt_out:
      label: {en: Opt-outs, zh: 不想收到的内容}
      description: What must not be sent, suggested or mentioned to the user
      template: {en: "Is happy to receive {value}", zh: "愿意接收{value}"}
      negative_template: {en: "Does not want {value}", zh: "不想要{value}"}
      half_life: never
      hard_limit: true
      allowed_sources: [confirmed, stated, event, agent]
      per_scene: false
    spending_limit:
      label: {en: Spending limit, zh: 消费上限}
      description: The most that the user is ever willing to spend
      template: {en: "Has a spending limit of {value}", zh: "消费上限是{value}"}
      values: single
      high_impact: true
      hard_limit: true
      half_life: never
  state:
    goal:
      label: {en: Goals, zh: 目标}
      description: A long-term aim that the user is working towards
      template: {en: "Goal: {value}", zh: "目标：{value}"}
      negative_template: {en: "No longer aims to {value}", zh: "不再打算{value}"}
      ttl: 365d
      ask_on_expiry: true
      half_life: never
    plan:
      label: {en: Plans, zh: 近期计划}
      description: A definite event in the user's next days or weeks
      template: {en: "Plan: {value}", zh: "计划：{value}"}
      negative_template: {en: "No longer plans to {value}", zh: "不再计划{value}"}
      lifetime: temporary
    last_order:
      label: {en: Last order, zh: 最近的订单}
      description: What the user last ordered from this business
      template: {en: "Last ordered {value}", zh: "最近下单了{value}"}
      values: single
      lifetime: temporary
      ttl: 90d
      allowed_sources: [event]
      ruled_by_events: true
    satisfaction:
      label: {en: Service satisfaction, zh: 服务满意度}
      description: How the user feels about this business's service
      template: {en: "Is {value} with the service", zh: "对服务{value}"}
      values: single
      type: enum
      enum: [low, medium, high]
      enum_labels:
        low: {en: unhappy, zh: 不满意}
        medium: {en: fairly content, zh: 感觉一般}
        high: {en: happy, zh: 满意}
      lifetime: temporary
      ttl: 90d
      about_account: true
    support_issue:
      label: {en: Open support issue, zh: 待解决的问题}
      description: An unresolved problem that the user has with this service
      template: {en: "Has an open issue: {value}", zh: "有待解决的问题：{value}"}
      max_items: 5
      lifetime: temporary
      ttl: 30d
      about_account: true
    mood:
      label: {en: Mood, zh: 心情}
      description: How the user feels right now
      template: {en: "Feels {value}", zh: "现在感到{value}"}
      negative_template: {en: "Feels {value}", zh: "现在感到{value}"}
      values: single
      lifetime: session
    task:
      label: {en: Current task, zh: 当前任务}
      description: The piece of work that the user is in the middle of
      template: {en: "Is working on: {value}", zh: "正在做：{value}"}
      values: single
      lifetime: session

profile_update_rules:
  - rule_id: user_deletion
    priority: 1000
    trigger: user_request
    action: {write_mode: delete}
  - rule_id: mood
    priority: 90
    trigger: emotion_analysis
    action: {write_mode: session_override}
  - rule_id: order
    priority: 80
    trigger: {type: external_event, event_type: order}
    action:
      write_mode: overwrite
      field_mapping: {item: state.last_order, tier: basic.tier}
  # One purchase does not make a taste.
  - rule_id: order_taste
    priority: 80
    trigger: {type: external_event, event_type: order}
    action:
      write_mode: candidate_pool
      pool_ttl: 90d
      target_namespace: preference
      field_mapping: {brand: brand, category: category, size: size}
  - rule_id: refund
    priority: 80
    trigger: {type: external_event, event_type: refund}
    action:
      write_mode: overwrite
      target_namespace: state
      field_mapping: {reason: support_issue, satisfaction: satisfaction}
  - rule_id: complaint
    priority: 80
    trigger: {type: external_event, event_type: complaint}
    action:
      write_mode: overwrite
      target_namespace: state
      field_mapping: {issue: support_issue, satisfaction: satisfaction}
  - rule_id: issue_resolved
    priority: 80
    trigger: {type: external_event, event_type: issue_resolved}
    action:
      write_mode: delete
      field_mapping: {issue: state.support_issue}
  - rule_id: habit
    priority: 70
    trigger: {type: external_event, fields: [preference.habit], sources: [observed]}
    action: {write_mode: candidate_pool, pool_ttl: 30d}
  - rule_id: click
    priority: 60
    trigger: {type: external_event, event_type: click}
    action: {write_mode: candidate_pool, target_namespace: preference}
  - rule_id: view
    priority: 60
    trigger: {type: external_event, event_type: view}
    action: {write_mode: candidate_pool, target_namespace: preference}
  - rule_id: stated_fact
    priority: 50
    trigger: slot_filling
    action: {write_mode: overwrite}
  - rule_id: mentioned_interest
    priority: 40
    trigger: ner_entity
    action: {write_mode: candidate_pool}
  - rule_id: other_event
    priority: 10
    trigger: external_event
    action: {write_mode: overwrite}

habits:
  trip_planned: {en: plans trips, zh: 规划旅行}
  workout: {en: works out, zh: 锻炼}

recall:
  min_relevance: 0.3
  min_confidence: 0.5
  recent: 7d
  review_after_negatives: 3
  polish_summary: false

# Named strategies for the host's own code. Every condition under `when` must hold.
directives:
  - name: vip_tone
    when: [{field: basic.tier, any_of: [high]}]
  - name: exclude_meat
    when: [{field: preference.diet, any_of: [vegetarian, vegan, 素食, 吃素, 纯素, 全素]}]
  - name: child_safe
    when: [{field: basic.minor}]
  - name: service_recovery
    when: [{field: state.satisfaction, any_of: [low]}]

# Short dated notes of what the user did or chose.
episodes: {enabled: false, ttl: 90d}

cold_start:
  defaults: {}
  questions:
    basic.name: {en: "What should I call you?", zh: "我该怎么称呼你？"}
    preference.reply_style: {en: "Do you prefer short or detailed answers?", zh: "你喜欢简短的回答，还是详细的？"}

limits:
  confidence_threshold: 0.9
  drop_below: 0.5
  repeat_bonus: 0.15
  doubt_ttl: 30d
  consent_ttl: 7d
  pool_ttl: 7d
  promote_after_mentions: 3
  promoted_confidence: 0.8
  confirmed_protection: 30d
  cooldown: 1h
  session_gap: 30m
  session_ttl: 2h
  temporary_ttl: 14d
  guess_half_life: 90d
  stated_half_life: 365d
  outdated_below: 0.7
  dormant_below: 0.5
  dormant_ttl: 365d
  raw_turn_ttl: 7d
  batch_messages: 5
  batch_wait: 30s
  max_active_fields_per_message: 3
  max_profile_entries: 50
  max_memories: 10000

# Beside health, finance, religion, politics, sexuality and ethnicity, which always need consent.
sensitive_categories: {}

# Never stored, whatever the source or the consent.
blocked_fields: [password, card_number, id_number, api_key]
blocked_topics: []

review:
  # Decisions a day. Beyond it, low-harm doubts are left to the user or a repeat.
  daily_budget: null
  high_harm_due: 1d
  medium_harm_due: 3d
  low_harm_due: 7d
  # Of each: automatic accepts, automatic drops, and reviewers' decisions.
  audits_per_day: 10
